# MkDocs requires this file of every theme.
{}

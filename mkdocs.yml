site_name: Example memory
# The plugin chooses what is published. A builder that skips plugins finds nothing here to leak.
docs_dir: site_plugin/empty
# ProperDocs refuses to start without a theme.
theme: material
plugins:
  - memlint:
      root: examples/healthy
      today: "2027-01-04"

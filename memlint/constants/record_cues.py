"""Regular expressions for the words that mark a line as a record, a denial or an example. All ignore case."""

# Anywhere near a name, these say that it is gone.
REMOVAL = (
    r"(?<!un-)(?<!not )(?<!not\*\* )(?<!not be )(?<!never be )"
    r"\b(?:remov(?:ed|al|ing)|delet(?:ed|ion|ing)|renam(?:ed"
    r"|ing)|moved|relocated|replac(?:ed|es|ing)|supersed\w+"
    r"|deprecated|retired|dropped|former(?:ly)?|previously|no longer|(?<!is )(?<!are )used to|gone|obsolete|archived"
    r"|migrated|ported from"
    r"|(?:merged|folded|split|absorbed|inlined|extracted) (?:\S+ )?(?:into|from|out)"
    r"|consolidated|reverted|upgraded|downgraded|bumped|eliminated|purged|abandoned|discontinued|historically"
    r"|entfernt|gelöscht|umbenannt|ersetzt|removid[oa]s?|eliminad[oa]s?|supprimée?s?|удал[её]н\w*"
    r"|переименован\w*)\b"
    r"|删|移除|废弃|重命名|迁|并入|不再|取代|替代|削除|廃止|移行|삭제|제거|폐기"
)
# These say so only in the name's own sentence.
PAST = (
    r"\b(?:was|were|had|lived|added|caused|broke|exposed|originally|earlier|resolved|bump"
    r"|(?:confirmed|tested|verified|reproduced) (?:against|with|on)|refactored|(?<!the )(?<!a )(?<!following )fixed"
    r"|changed|switched|became"
    r"|instead of|rather than|replace|rename|migrat\w+ (?:\S+ )?(?:from|to)|upgrad\w+ (?:\S+ )?(?:from|to)|until)\b"
    r"|\b(?:old|legacy|previous|original|prior)\W+(?:\w+\W+){0,2}•|•\W+(?:is|are) (?:old"
    r"|legacy)|(?<!as of )\d{4}-\d\d-\d\d|旧|原|之前|以前|기존|이전"
)
# These count only in the name's own clause.
NEGATION = (
    r"\b(?:not|no|never|nor|without|avoid|cannot|absent|missing|unused|forbid\w*|prohibit\w*"
    r"|nicht|kein\w*|не|нет)\b|n['’]t\b|❌|🚫|不|無|없"
    r"|ではな[いく]|未定義|未定义|ない|ません|않"
)
# After a name, only these deny the name itself.
DENIAL = (
    r"^[\w•*]*\W*(?:\w+ ){0,2}(?:not|never|\w+n['’]t)\b|\b(?:absent|missing|unused)\b"
    r"|❌|🚫|不|無|없|ない|ません|않|\b(?:nicht|kein\w*|не|нет)\b"
)
PLAN = r"\b(?:planned|proposed|future|to be|consider|tbd|coming soon|geplant)\b|计划|规划|予定|예정"
EXISTENCE_CONDITION = (
    r"\b(?:if|unless|when|once)\b.{0,80}\b(?:exists?|present|available|found|missing)\b|있다면|があれば"
)
CONDITION = (
    rf"{EXISTENCE_CONDITION}|{PLAN}|\bif (?:any|needed)\b|\b(?:optional(?:ly)?|will|would|could|may|might)\b"
    r"|如果|若|다면|あれば"
)
EXAMPLE = (
    r"\b(?:e\.g\b|for (?:example|instance)|such as|examples?:|sample:|hypothetical|suppose|imagine"
    r"|например|z\. ?B\b|zum Beispiel|par exemple|por (?:ejemplo|exemplo)|ví dụ|contoh)"
    r"|例如|比如|例え?ば|例[:：]|예:|예시"
)
GENERATED = (
    r"\b(?:generated|auto-?generated|git-?ignored|untracked|not (?:committed|tracked|version)"
    r"|build (?:output|artifact)"
    r"|output|written|created|saved|cached|at run ?time|local[- ]only)\b"
    r"|生成|생성|出力|输出|출력|保存|저장"
)
# These count only before the name. After it, the name is what acts.
CREATION_VERB = r"\b(?:generates?|outputs|writes?|creates?|produces?|saves?|emits?)\b"
CREATION_ORDER = (
    r"\b(?:new|add|adding|create|creating|implement|put|copy|todo|next steps?|plan|examples?|naming)\b|\[ \]"
    r"|新規|新增|追加|创建|添加|추가"
)
EXTERNAL = (
    r"\b(?:(?:other|another|separate|sister|sibling|external|own|private|target|consumer) (?:\S+ )?"
    r"(?:repo|repository|project|package|branch)|upstream|not in this repo|on the (?:server|host))\b"
    r"|\bon (?:the )?branch •|\(in [\w.]+-[\w.-]+\)"
)

RECORD_HEADING = (
    r"\W*(?:\d+\.\W*)?(?:(?:change|work|session|decision|progress|activity|update) ?)?(?:log|history)"
    r"\W*(?:$|\()"
    r"|\W*sessions? #?\d|.*\b(?:recent(?:ly)? (?:\w+ )?(?:changes?|work|updates?|completed|fixe[sd]|activity|progress"
    r"|accomplishments?|achievements?|sessions?|decisions?)|(?:latest|last|previous|past"
    r"|prior) (?:sessions?|changes|work)"
    r"|files? (?:modified|changed|created|touched)|what (?:was|we|got) \w+|what changed|release notes|changelog|history"
    r"|historical|deprecated|removed|deleted|superseded|retired|legacy|post-?mortem|evolution|completed)\b"
    r"|.*✅.*\b(?:complete|implemented|done)\b|.*\b(?:complete|implemented|done)\b.*✅"
    r"|.*(?:最近の変更|変更履歴|最近.{0,2}(?:变更|更改|修改|完成)|更新日志|历史|변경 이력|최근 변경)"
    r"|.*(?:変遷|経緯|履歴|沿革|演变|演进|历程|이력|변천|已完成|完了済み)\W*(?:$|[(（])|.*(?:完了した|過去の|완료된)"
)
EXAMPLE_HEADING = (
    r"\W*(?:bad|wrong|incorrect|don['’]?t|do not|never|avoid|before)\b\W*(?:$|\w+\W*$)"
    r"|.*(?:❌|\banti-?patterns?\b|\bnaming\b|命名|悪い例|NG例|反例|错误示例|나쁜 예)"
    r"|\W*(?:never|do not|don['’]?t) (?:propose|suggest|introduce|add|create|use)\b|\W*(?:forbidden|prohibited|禁止)"
    r"|.*\b(?:examples?|templates?|samples?)\W*$|\W*(?:example|template)\b"
)
# A comment that labels the code below it, in a fenced block that compares a wrong form with a right one.
SAMPLE_LABEL = (
    r"\s*(?:#|//)\s*(?:(?P<wrong>[❌✗🚫]|(?:bad|wrong|incorrect|don['’]?t|avoid|before|old)\s*(?:[:(—–-]|$))"
    r"|[✅✓]|(?:good|right|correct|do|prefer(?:red)?|after|new|now|instead)\b)"
)
PLAN_HEADING = (
    r".*\b(?:proposed|planned|future|roadmap|target (?:\w+ )?(?:stack|structure|architecture)|alternatives?)\b"
)

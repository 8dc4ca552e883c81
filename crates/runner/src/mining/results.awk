# Reads what test runners report, and prints "pass NAME" or "fail NAME" for each test that ran.
# It knows JUnit XML with one tag to a line, `go test -json` and `-v`, cargo, unittest's -v, and TAP.
# The variable `status` is the exit code of the test command, which is printed as one more test.

# Tests of one name are numbered, so that each of them has to pass.
function report(has_passed, name) {
    if (++seen[name] > 1) name = name " #" seen[name]
    print (has_passed ? "pass " : "fail ") name
}

# Returns the quoted value that follows `label` on this line.
function value_after(label) {
    if (!match($0, label "\"([^\"\\\\]|\\\\.)*\"")) return ""
    return substr($0, RSTART + length(label) + 1, RLENGTH - length(label) - 2)
}

function end_case() {
    if (test_case != "" && case_state != "skipped") report(case_state == "passed", test_case)
    test_case = ""
}

{ gsub(/\033\[[0-9;]*m|\r/, "") }

/^<testcase / {
    end_case()
    test_case = value_after(" classname=") " " value_after(" name=")
    case_state = "passed"
    if (/\/> *$/) end_case()
    next
}
/^<(failure|error)[ \/>]/ { case_state = "failed"; next }
/^<skipped[ \/>]/ { case_state = "skipped"; next }
/^<\/testcase>/ { end_case(); next }
/^</ { next }

/^\{.*"Action":"(pass|fail)".*"Test":/ {
    report(/"Action":"pass"/, value_after("\"Package\":") " " value_after("\"Test\":"))
    next
}
/^ *--- (PASS|FAIL): / { report($2 == "PASS:", $3); next }

/ \.\.\. (ok|FAILED|FAIL|ERROR)$/ {
    has_passed = $NF == "ok"
    # A test in Rust's documentation is named after its line, which any solution may move.
    gsub(/ \.\.\. [A-Za-z]+$| \(line [0-9]+\)/, "")
    report(has_passed, $0)
    next
}

/^ *(not )?ok [0-9]+/ && !/# *(SKIP|skip|TODO|todo)/ {
    has_passed = $1 == "ok"
    gsub(/^ *(not )?ok [0-9]+ *(- )?| *# time=.*/, "")
    report(has_passed, "tap " $0)
}

END { end_case(); report(status == 0, "(exit code)") }

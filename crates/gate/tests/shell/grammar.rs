use pinfold_gate::shell::{Problem, parse};

use crate::notation::{assert_finds, commands};

#[test]
fn lists_and_pipelines() {
    assert_finds(&[
        ("", ""),
        (" \n\t\n", ""),
        ("a;b&c&&d||e|f|&g\nh", "a ; b ; c ; d ; e ; f ; g ; h"),
        ("a &&\n\n b |\n # why\n c", "a ; b ; c"),
        ("! a | b", "a ; b"),
        ("!(a)", "a"),
        ("time -p a | b", "[time] ; a ; b"),
        ("time { a; }", "[time] ; a"),
        ("a | b | c\nd > f", "a ; b ; c ; d > f"),
        ("a &\\\n& b", "a ; b"),
    ]);
}

#[test]
fn compound_commands() {
    assert_finds(&[
        ("( (a) )", "a"),
        ("((a) )", "a"),
        ("((a); (b))", "a ; b"),
        ("{ a; { b; } }", "a ; b"),
        ("{(a)}", "a"),
        ("if a; then b; elif c; then d; else e; fi", "a ; b ; c ; d ; e"),
        ("while a; do b; done; until c\ndo d\ndone", "a ; b ; c ; d"),
        ("for x in 1 $(a); do b; done", "a ; x:=? ; b"),
        ("for x do a; done", "x:=? ; a"),
        ("for x in do done; { a; }", "x:=? ; a"),
        ("for ((i = $(a); i < 3; i++)) do b; done", "a ; i:=? ; b"),
        ("select x in 1; do a; done", "x:=? ; a"),
        ("case $(a) in (x | $(b)) c;; y) d;& z) e;;& *) esac", "a ; b ; c ; d ; e"),
        ("case x in\n esac", ""),
        ("case x in (esac) a\n esac", "a"),
        ("f() { a; }; function g { b; }; function h() (c)", "a ; b ; c"),
        ("coproc a b; coproc n { c; }; coproc (d)", "a b ; n:=? ; c ; d"),
        ("{ a; } > f; while b; do c; done < g", "> f ; a ; < g ; b ; c"),
    ]);
}

#[test]
fn a_keyword_counts_only_bare_and_first() {
    assert_finds(&[
        ("a if then fi { }", "a if then fi { }"),
        ("'if' a; \\{ b", "if a ; { b"),
        ("x=1 [[ a || b ]]", "x:=1 [[ a ; b ]]"),
        ("i\\\nf a; then b; fi", "a ; b"),
    ]);
}

#[test]
fn tests_and_arithmetic() {
    assert_finds(&[
        ("[[ a > b && ( c < d || ! -f $(e) ) ]]", "e"),
        ("[[ $x =~ ^(a b|$(c))+$ ]] && d", "c ; d"),
        ("[[ $x == @(a|b) ]]", ""),
        ("(( a > b && $(c) ))", "c"),
        ("(( PATH = 1, n += 2, m == 3, k <= 4 ))", "PATH:=? ; n:=?"),
        ("a $(( (1 << 2) + `b` )) $[ $(c) ]", "b ; c ; a ? ?"),
        ("a $(( b $(case x in (x) esac) ))", "b ?? ; a ??"),
        ("a $(( b $(c <<E\n'\nE\n) ))", "c ; c ; b ?? ; a ??"),
        ("a $((b) | c)", "b ; c ; a ??"),
    ]);
}

#[test]
fn a_subscript_runs_its_substitutions_however_it_is_quoted() {
    assert_finds(&[
        ("x[$(a)]=1", "a ; x:=1"),
        ("x['$(a)']=1", "a ; x:=1"),
        ("b ${x['$(a)']}", "a ; b ??"),
        ("(( 'x[$(a)]' ))", "a"),
        ("[[ 'x[$(a)]' -eq 1 ]]", "a"),
        ("let 'x[$(a)]'", "let 'x[$(a)]' ; a"),
        ("test -v 'x[$(a)]'", "test -v 'x[$(a)]' ; a"),
        ("printf -v 'x[$(a)]' 1", "x:=? printf -v 'x[$(a)]' 1 ; a"),
        ("y='x[\"]\"$(a)]'", "y:='x[\"]\"$(a)]' ; a"),
        ("y='x[1] $(a) [`]'", "y:='x[1] $(a) [`]'"),
        ("y='x[$(a)]'; ((y))", "y:='x[$(a)]' ; a"),
    ]);
}

#[test]
fn substitutions() {
    assert_finds(&[
        ("a $(b $(c)) \"$(d \")\")\"", "c ; b ?? ; d ) ; a ?? ?"),
        (r"a `b \`c\`` `d`", "c ; b ?? ; d ; a ?? ??"),
        (r#"a "`b \"c d\"`""#, "b 'c d' ; a ?"),
        ("a <(b) >(c) x<(d)", "b ; c ; d ; a ? ? x?"),
        ("a $(case x in x) b;; esac)", "b ; a ??"),
        ("a $(b # )\n)", "b ; a ??"),
        ("a $(< f)", "< f ; a ??"),
        ("a ${x:-$(b)} \"${x/$(c)/`d`}\" ${x:$(e)}", "b ; c ; d ; e ; a ?? ? ??"),
        ("a ${x:-'$(b)'} \"${x:-'$(c)'}\"", "c ; a ?? ?"),
        ("a ${x:-\"}\"} ${x:-\\}}; b", "a ?? ?? ; b"),
        ("a ${x:-<(b)}", "b ; a ??"),
        ("a ${ b; }", "b ; a ??"),
        ("a \"${x@P}\"", "?? ; a ?"),
    ]);
}

#[test]
fn redirections() {
    assert_finds(&[
        ("a <f >g >>h 2>i &>j &>>k >|l <>m >&n", "a < f > g > h > i > j > k > l > m > n"),
        (">f a 2>&1 b >&2 <&3 4>&- 5>&1-", "a b > f"),
        ("a b>f 2 >g", "a b 2 > f > g"),
        ("a >&-b", "a b"),
        ("a 2>&$x", "a > $$x"),
        ("a > $(b) < <(c)", "b ; c ; a > ??"),
        ("a {fd}>f", "fd:=? ; a > f"),
        ("a <<< \"$(b)\"", "b ; a"),
    ]);
}

#[test]
fn here_documents() {
    assert_finds(&[
        ("a <<E\nb\n  $(c) '`d`' \\$(e)\nE\nf", "c ; d ; a ; f"),
        ("a <<'E'\n$(b)\nE\nc", "a ; c"),
        ("a <<\\E <<E\"\"\n$(b)\nE\n$(c)\nE", "a"),
        ("a <<-E\n\t$(b)\n\tE\nc", "b ; a ; c"),
        ("a <<E\n E\nE \nb\nE", "a"),
        ("a <<A | b <<B && c\n$(d)\nA\n$(e)\nB\nf", "d ; a ; e ; b ; c ; f"),
        ("a <<E\nb\\\nE\nc\nE", "a"),
        ("a <<E\nE\\\n\nb", "a ; b"),
        ("a <<'E'\nb\\\nE\nc", "a ; c"),
        ("a <<E \"x\ny\"\nE\nb", "a 'x\ny' ; b"),
        ("a <<''\nb\n\nc", "a ; c"),
        ("a $(b <<E\nc\nE)\nd", "b ; a ?? ; d"),
    ]);
}

#[test]
fn a_commit_message_may_hold_anything() {
    let bodies = [
        "it's",
        "1) \"one",
        "(open",
        "`git push",
        "$(git push)",
        "a \\",
        "# )",
        "${",
        "<<X",
        "esac ;;",
        " EOF",
    ];
    for body in bodies {
        let line = format!("git commit -m \"$(cat <<'EOF'\nSubject\n\n{body}\nEOF\n)\" && b");
        assert_finds(&[(&line, "cat ; git commit -m ? ; b")]);
    }
}

#[test]
fn comments() {
    assert_finds(&[
        ("a # b; c\nd", "a ; d"),
        ("# it's \\\na", "a"),
        ("a#b c;#d", "a#b c"),
        ("a \\#; b ''#; c $#; d ${#x}; e", "a # ; b # ; c ? ; d ? ; e"),
    ]);
}

#[test]
fn carriage_returns_hide_nothing() {
    assert_finds(&[
        ("git push\r\nb\r", "git push ; b"),
        ("if a; then\r\n b\r\nfi\r\n", "a ; b"),
        ("a\r#; b", "'a\r#' ; b"),
        ("a # b\rc", "a"),
        ("a <<E\r\nE\nb\r\nE\r\nc\r\n", "a ; c"),
        ("[[\r\ngit push ]]", "[[ ; git push ]]"),
    ]);
}

#[test]
fn a_syntax_error_is_a_problem_and_keeps_what_came_before() {
    let errors = [
        "'",
        "\"",
        "`",
        "$(",
        "${x",
        "$((1",
        "$'",
        "(",
        ")",
        "{ b",
        "}",
        "if b",
        "fi",
        "b |",
        "b &&",
        "; b",
        "b ;; c",
        "b >",
        "b (c)",
        "[[ b",
        "case x in",
        "for x in y",
        "while b; do c",
        "x=(1",
        "f()",
        "b <<E\nc",
        "b <<$x\n$x",
        "${(e)x}",
        "b \0",
        "b\\",
        "sh -c 'b \"'",
        "b `(`",
        "$(b <<E\nE and (c)\nE\n)",
        "b[ ; c ]",
    ];
    for error in errors {
        let line = parse(&format!("git push\n{error}"));
        assert!(matches!(line.problem, Some(Problem::Syntax(_))), "{error:?}: {line:?}");
        assert!(commands(&line).starts_with("git push"), "{error:?}: {line:?}");
    }
}

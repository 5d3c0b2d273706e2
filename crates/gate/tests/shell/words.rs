use crate::notation::assert_finds;

#[test]
fn quotes_are_removed() {
    assert_finds(&[
        (r#"'g'"i"\t p''ush"#, "git push"),
        (r#"a '' "" "b c" b\ c"#, "a '' '' 'b c' 'b c'"),
        (r#"a "\$ \` \" \\ \n" '\'"#, r#"a '$ ` " \ \n' \"#),
        (r"$'\x67\151\u0074' $'it\'s' $'a\tb' $'a\0b'c", "git it's 'a\tb' ac"),
        (r#"$"git" "$'a'" $ a$"#, "git '$'a'' '$' 'a$'"),
        ("gi\\\nt \\\n \"pu\\\nsh\" 'a\\\nb'", "git push 'a\\\nb'"),
        ("a naïve \\日本", "a naïve 日本"),
    ]);
}

#[test]
fn what_is_unknown_says_whether_it_splits() {
    assert_finds(&[
        (r#"a $x "$x" ${x}y "b${x}""#, "a $$x $x $$xy b$x"),
        (r#"a $1 "$1" "$@" "$*" $? $$"#, "a ?? ? ?? ? ? ?"),
        (r#"a "${x[@]}" "${x[0]}" "${!x}" "${x:-$@}" ${#x[@]}"#, "a ?? ? ?? ?? ?"),
        ("$x push", "$$x push"),
    ]);
}

#[test]
fn braces_expand() {
    assert_finds(&[
        ("{git,push}", "git push"),
        ("a b{c,d{e,f}}g", "a bcg bdeg bdfg"),
        ("{,} a {,b} {'',c}", "a b '' c"),
        ("a {1..3} {c..a} {08..10} {1..7..3}", "a 1 2 3 c b a 08 09 10 1 4 7"),
        (r"a {} {b} '{b,c}' {b\,c} {b..3} HEAD@{1}..b", "a {} {b} {b,c} {b,c} {b..3} HEAD@{1}..b"),
        ("a {$x,\"b c\"}", "a $$x 'b c'"),
        ("for x in {1..1000000}; do a; done", "x:=? ; a"),
        ("x={a,b} c", "x:={a,b} c"),
    ]);
}

#[test]
fn globs_are_kept_apart_from_text() {
    assert_finds(&[
        (r"a *.rs b?c [a-z]x '*' \?", "a <*>.rs b<?>c <[a-z]>x * '?'"),
        ("[ a ]", "[ a ]"),
        ("gi[t] []]x [[:alpha:]]", "gi<[t]> <[]]>x <[[:alpha:]]>"),
        ("a pus['h']", "a pus?"),
        ("a !(b|c) @($(d))", "d ; a <!(b|c)> ??"),
    ]);
}

#[test]
fn a_glob_that_zsh_takes_for_code_is_unknown_code() {
    assert_finds(&[("a *(e:'b':)", "?? ; a <*(e:'b':)>"), ("a *(+b)", "?? ; a <*(+b)>")]);
}

#[test]
fn text_that_bash_expands_twice_is_unknown_code() {
    assert_finds(&[
        ("a >&'$(b)'", "?? ; a > '$(b)'"),
        ("a >&\"$x\"", "?? ; a > $x"),
        ("a {$,}{x['$(b)']}", "?? ; a ??"),
        ("a {Y..a..3}'$(b)'", "?? ; a ??"),
        ("for x in {Y..a..3}'$(b)'; do c; done", "?? ; x:=? ; c"),
        (r#"a "${x:-"{$,}(b)"}""#, "?? ; a ?"),
        (r#"a "`b "{$,}(c)"`""#, "?? ; b '{$,}(c)' ; a ?"),
        (r#"a "${x:-"${y},z"}" b{1,2}$"#, "a ? 'b1$' 'b2$'"),
    ]);
}

#[test]
fn a_tilde_is_home() {
    assert_finds(&[
        ("a ~ ~/b ~+ ~user/b", "a $HOME $HOME/b $PWD ?/b"),
        (r#"a '~' \~ b~ ~"/b" --c=~"#, "a ~ ~ b~ ~/b --c=~"),
        ("x=~/a:~/b dd of=~/c > ~/d", "x:=$HOME/a:$HOME/b dd of=$HOME/c > $HOME/d"),
        ("a {~,b}/c", "a $HOME/c b/c"),
    ]);
}

#[test]
fn assignments() {
    assert_finds(&[
        ("x=1 y='b c' z= a w=2", "x:=1 y:='b c' z:='' a w=2"),
        ("x=$y* z+=1", "x:=$y* z:=$z1"),
        ("'x'=1; 1x=2", "x=1 ; 1x=2"),
        ("x=(1 $(a) [$(b)]=2 # )\n) c", "a ; b ; x:=? c"),
        ("export PATH=b:$PATH y", "[PATH:=b:$PATH export PATH=b:$PATH y]"),
        ("export \"$x\"=1", "[?:=? export $x=1]"),
        ("export -p", "export -p"),
        ("declare -a x=($(a))", "a ; [x:=? declare -a x=?]"),
        ("declare -n x=PATH", "[?:=? x:=PATH declare -n x=PATH]"),
        ("read -r -p prompt x y", "x:=? y:=? read -r -p prompt x y"),
        ("read $x", "?:=? read $$x"),
        ("mapfile -t x; getopts a y", "x:=? mapfile -t x ; y:=? getopts a y"),
        ("a ${PATH:=b}", "PATH:=? ; a ??"),
        ("env -u y x=1 a", "[x:=1 env -u y x=1 a] ; a"),
    ]);
}

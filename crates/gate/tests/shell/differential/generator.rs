//! Makes lines from templates, in which `%` and a letter is a hole: see [`Generator::hole`].

pub const STUBS: &[&str] = &["aa", "bb"];
/// Lines name this stub only where it is text.
pub const MENTIONED: &str = "mentioned";

const PROGRAMS: &[&str] = &["aa", "bb", "'aa'", "b\"b\"", "\\aa", "$'\\x61a'", "b\\\nb", "a''a", "{aa,z}"];

const PLAIN_WORDS: &[&str] = &[
    "w",
    "-o",
    "''",
    "'w w'",
    "\"it's\"",
    "w\\ w",
    "\\;",
    "w#w",
    "\"#\"",
    "$'w\\'\\n'",
    "{w,z}w",
    "{1..3}",
    "{w}",
    "é",
    "$x",
    "\"$x\"",
    "${#x}",
    "$((1 + 2))",
    "*",
    "[w]",
    "done",
    "}",
    "\"\\\\\"",
    "'\\'",
    "\\\n w",
    "'; %m'",
    "'$(%m)'",
    "\"\\$(%m)\"",
    "\"\\`%m\\`\"",
    "${x:-'$(%m)'}",
    "\"\n%m\n\"",
    "\"${x:-\"}\"}\"",
    "$\"w\"",
];

const NESTING_WORDS: &[&str] = &[
    "$( %l)",
    "\"$( %l)\"",
    "w\"'$( %l\n)'\"",
    "`%b`",
    "\"`%b`\"",
    "<( %l)",
    "${x:-$( %l)}",
    "\"${x:-\"$( %l)\"}\"",
    "\"${x:-'$(%s)'}\"",
    "${PWD#$( %l)}",
    "$(( $( %l) + 1 ))",
    "$[ $( %l) + 1 ]",
    "${y[$( %l) + 1]}",
    "${PWD:$(%s) + 1:1}",
    "$((%s) )",
    "$(case w in w) %l;; esac)",
    "${x:-`%b`}",
    "\"${PWD%%%%'$(%m)'$(%s)}\"",
    "\"${x:-$'$(%s)'}\"",
    "$(( '$(%s)' ))",
    "$(cat <<E%n\n`%s` )\nE%N\n)",
    "{w,$( %l)}",
    "$(%s # )\n)",
    "\"$(cat <<'E%n'\nit's ) \" `%m\nE%N\n)\"",
];

const SIMPLE_COMMANDS: &[&str] = &[
    "%s",
    "%p %n %w",
    "%p %w %n %w",
    "%s %w %w %w",
    "v=%w %s",
    "%s >f%n",
    "2>&1 %s >>f%n %w",
    "%s &>f%n",
    "%s <<<%w",
    "%s >&2 %w",
];

const WRAPPERS: &[&str] = &["env", "env -u v w=1", "nice", "nice -n 1", "env -- nice"];

const COMMANDS: &[&str] = &[
    "( %l)",
    "{ %l; }",
    "{ %l\n} >f%n",
    "if %l; then %l; fi",
    "if ! %s; then %l; elif %l\nthen %l; else %l; fi",
    "for v in w %w; do %l; done",
    "case w in z) %l;; (w|%w) %l;& *) %l;; esac",
    "case %w in\n*) %l\nesac",
    "[[ w < %w || -n %w ]]",
    "[[ w =~ (w|$(%s)) ]]",
    "(( $( %l) + 1 ))",
    "v=%w",
    "y=(%w %w)",
    "y[$(%s) + 1]=w",
    "export v=%w",
    "declare -a y=(%w)",
    "let 'y[$(%s) + 1]'",
    "[[ 'y[$(%s) + 1]' -eq 1 ]]",
    "{ time %s; }",
    "{ ! %c; }",
    "%r %s %w",
    "%r %r %s",
    "command %s %w",
    "(exec %s %w)",
    "env -S 'aa %n \"w w\"' %w",
    "echo w | xargs %s",
    "echo w | xargs -I @ %s @",
    "find . -prune -exec %s {} \\;",
    "eval %q",
    "builtin eval %q",
    "bash -c %q",
    "sh -c %q",
    "%r bash -ec %q name %w",
    "(trap %q EXIT)",
    "bash <<<%q",
    "printf '%%s\\n' %q | bash",
    "echo '%s' | sh",
    "{ bash <<'E%n'\n%l\nE%N\n}",
    "{ cat <<'E%n' | bash\n%l\nE%N\n}",
    "{ %s <<E%n\n%m '$( %l)' \\$(%m)\nE%N\n}",
    "{ %s <<-\"E%n\" && %s\n\t$(%m)\n\tE%N\n}",
    "{ %s <<E <<'F'\n`%s`\nE\n`%m`\nF\n}",
    "{ %s # it's; %m\n}",
    "{ v=aa; $v %n; }",
    "((%s) )",
    "{ v='y[$(%s) + 1]'; ((v)); }",
    "y=([$(%s) + 1]=%w # %m\n)",
    "read 'y[$(%s) + 1]' <<<%w",
    "{ %s <<E%n\n${x:-'$(%s)'} \"`%b`\" \\\nE%N\n%m\nE%N\n}",
    "{ %s <<E%n |\n%m\nE%N\n%s\n}",
    "(shopt -s expand_aliases; alias h='%s'; eval h %n)",
];

/// Damage could keep these from ending.
const FRAGILE_COMMANDS: &[&str] = &[
    "while %s; do %l; break; done",
    "until ! %s; do %l; break; done",
    "for ((i = 1; i < 2; i++)); do %s; done",
    "{ g%n() { %l; }; g%N; }",
    "{ function g%n ( %l); g%N; }",
    "select v in w; do %l; break; done <<<1",
    "{ coproc %s; }",
    "%s > >( %l)",
];

const LISTS: &[&str] = &[
    "%c",
    "%c",
    "%c",
    "%c; %c",
    "%c\n%c",
    "%c && %c",
    "! %s || %c",
    "%c | %c",
    "%c & %c",
    "%c |\n%c",
    "%c &\\\n& %c",
];

const DAMAGE: &[&str] = &[
    "", "", "", " ", "\n", "\\", "\\\n", "'", "''", "\"", "\"\"", "`", "$", "#", " #", ";", "&", "|", "(",
    ")", "{", "}", "[", "]", "<", "=", ",", "!", "-", "\t", ";aa;", "\naa\n", "$(aa)", "`aa`", "'$(aa)'",
];

pub struct Generator {
    state: u64,
    numbers_used: usize,
    depth_left: usize,
    will_damage: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { state: seed, numbers_used: 0, depth_left: 3, will_damage: false }
    }

    pub fn line(mut self) -> String {
        self.one_of(LISTS)
    }

    pub fn damaged_line(mut self) -> String {
        (self.will_damage, self.depth_left) = (true, 2);
        let mut characters: Vec<char> = self.one_of(LISTS).chars().collect();
        for _ in 0..=self.below(2) {
            let (at, damage) = (self.below(characters.len()), DAMAGE[self.below(DAMAGE.len())]);
            characters.splice(at..at + usize::from(damage.is_empty()), damage.chars());
        }
        characters.into_iter().collect()
    }

    /// A generator of its own keeps the lines the same whatever a dependency's version.
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        (self.state >> 8) as usize % limit
    }

    fn one_of(&mut self, templates: &[&str]) -> String {
        let mut characters = templates[self.below(templates.len())].chars();
        let (mut text, mut number) = (String::new(), 0);
        while let Some(character) = characters.next() {
            match character {
                '%' => text.push_str(&self.hole(characters.next().unwrap(), &mut number)),
                _ => text.push(character),
            }
        }
        text
    }

    fn deeper(&mut self, templates: &[&str]) -> String {
        self.depth_left -= 1;
        let text = self.one_of(templates);
        self.depth_left += 1;
        text
    }

    fn hole(&mut self, letter: char, number: &mut usize) -> String {
        let nests = self.depth_left > 0;
        match letter {
            'l' => self.one_of(LISTS),
            'c' => match self.below(10) {
                0 if nests && !self.will_damage => self.deeper(FRAGILE_COMMANDS),
                0..5 if nests => self.deeper(COMMANDS),
                _ => self.one_of(SIMPLE_COMMANDS),
            },
            'w' if nests && self.below(4) == 0 => self.deeper(NESTING_WORDS),
            'w' => self.one_of(PLAIN_WORDS),
            'r' => self.one_of(WRAPPERS),
            // The number keeps one command from passing for another.
            's' => self.one_of(&["aa %n", "bb %n"]),
            'q' => self.quoted_list(),
            'b' => escape(&self.one_of(LISTS), "\\`$"),
            'm' => MENTIONED.into(),
            'n' => {
                self.numbers_used += 1;
                *number = self.numbers_used;
                format!("n{number}n")
            }
            'N' => format!("n{number}n"),
            'p' => self.one_of(PROGRAMS),
            _ => letter.into(),
        }
    }

    fn quoted_list(&mut self) -> String {
        let list = self.one_of(LISTS);
        match self.below(3) {
            0 => format!("'{}'", list.replace('\'', r"'\''")),
            1 => format!("\"{}\"", escape(&list, "\\`$\"")),
            _ => format!("$'{}'", escape(&list, "\\'").replace('\n', r"\n")),
        }
    }
}

fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|it| special.contains(it).then_some('\\').into_iter().chain([it])).collect()
}

use crate::support::World;

#[test]
fn make_builds_a_c_program_that_is_up_to_date_outside() {
    let world = World::new();
    world.write("Makefile", "hello: hello.o greet.o\n");
    world.write("hello.c", "void greet(void);\nint main(void) { greet(); }\n");
    world.write("greet.c", "#include <stdio.h>\nvoid greet(void) { puts(\"hello\"); }\n");
    world.outside("make --question").exits(1);
    world.inside("make --silent -j2 && ./hello").prints("hello").is_quiet();
    world.outside("make --question && ./hello").prints("hello");
}

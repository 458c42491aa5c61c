#include "control/cli/command_line.h"

int main(int argc, char** argv) { return pressfeed::control::run_command_line(argc, argv); }

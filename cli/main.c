#include "base/os_system.h"

int main(int argc, char **argv) {
    os_start(&argc, &argv);
    return 2;
}

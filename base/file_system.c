#include "base/file_system.h"

#include "base/os_system.h"
#include "base/text.h"

bool file_modes_are_kept(void) {
    return !text_equal(os_name(), "windows");
}

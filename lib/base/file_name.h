/* Names of files that stay good after a change of directory. The caller frees each. */
#pragma once

char *file_name_absolute(const char *path);
/* As realpath, but the end of the path need not exist. */
char *file_name_real(const char *path);

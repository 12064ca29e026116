/* Which of a distribution's packages has the debug data of an installed file. */
#pragma once

/*
 * The package's name or, failing that, words that say how to find it. NULL if the path is not one
 * at which distributions install. The caller frees the result.
 */
char *debug_package_for(const char *path);

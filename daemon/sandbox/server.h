#pragma once

/* If this process was started as a collector's sandbox, serves it and never returns. */
void inspector_serve_if_asked(int argc, char **argv);

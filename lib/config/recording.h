/*
 * What pcrecord stores about each run, as run properties, and how it names the sessions that it
 * keeps. Comparisons and the list of sessions read these. Sessions store the keys, so they must not
 * change. Numbers are decimal.
 */
#pragma once

/*
 * One of the two values below. A run without it (the daemon's, an imported one, one of format 1,
 * or one whose recorder was killed) is not known to hold a whole command.
 */
#define RECORDING_KIND "recording.kind"
/* A command from its start to its own end, and nothing else: totals can be compared. */
#define RECORDING_KIND_COMMAND "command"
/* A stretch of time: an attach, the whole system, or a command that was cut short. */
#define RECORDING_KIND_WINDOW "window"

/* The command line, quoted as for a shell. Absent if there was no command. */
#define RECORDING_COMMAND "recording.command"
/* One of these two, if the command ended while it was being recorded. */
#define RECORDING_EXIT_STATUS "recording.exit_status"
#define RECORDING_SIGNAL "recording.signal"

/* The Unix time, in nanoseconds, from which the elapsed time counts. */
#define RECORDING_STARTED_NS "recording.started_ns"
/* From the command's start, or else from the start of sampling, to the end of the recording. */
#define RECORDING_ELAPSED_NS "recording.elapsed_ns"
/* As time(1) gives them, for the command and the children that it waited for, once it has ended. */
#define RECORDING_USER_NS "recording.user_ns"
#define RECORDING_SYSTEM_NS "recording.system_ns"
/* With them: the percentage of all CPUs' time that went to other work meanwhile. */
#define RECORDING_LOAD_PERCENT "recording.load_percent"

/* With --repeat: this run's number, from 1, and how many were asked for. */
#define RECORDING_REPEAT "recording.repeat"
#define RECORDING_REPEATS "recording.repeats"

/* With --name: the session that holds a lasting copy of this run. */
#define RECORDING_NAME "recording.name"

/*
 * Recordings older than `previous` are the sessions unnamed-1, unnamed-2 and so on, oldest first.
 */
#define RECORDING_UNNAMED_PREFIX "unnamed-"

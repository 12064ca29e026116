#include "control/common/rotation.h"

#include <sys/stat.h>

#include "control/common/history.h"
#include "lib/store/directory.h"
#include "lib/store/move.h"

#define SESSION_ASIDE ".previous"

static bool exists(const char *path)
{
	struct stat status;

	return path && !lstat(path, &status);
}

static bool end(struct rotation *rotation, bool result)
{
	free(rotation->current);
	free(rotation->aside);
	free(rotation->previous);
	*rotation = (struct rotation){ 0 };
	return result;
}

static bool move_if_there(const char *from, const char *to, struct error *err)
{
	return !exists(from) || session_move(from, to, true, err);
}

static bool make_previous(const struct rotation *rotation, struct error *err)
{
	return !exists(rotation->aside) ||
	       (session_keep_unpushed(rotation->aside, err) &&
		history_keep_previous(rotation->directory, err) &&
		session_move(rotation->aside, rotation->previous, true, err));
}

/* The reset removes any annex that has outlived its session, which the next one would take in. */
bool rotation_begin(struct rotation *rotation, const char *directory, struct error *err)
{
	*rotation = (struct rotation){
		.directory = directory,
		.current = session_path(directory, SESSION_CURRENT),
		.aside = session_path(directory, SESSION_ASIDE),
		.previous = session_path(directory, SESSION_PREVIOUS),
	};
	return (make_previous(rotation, err) &&
		move_if_there(rotation->current, rotation->aside, err) &&
		session_reset(rotation->current, err)) ||
	       end(rotation, false);
}

bool rotation_finish(struct rotation *rotation, struct error *err)
{
	return end(rotation, make_previous(rotation, err));
}

bool rotation_undo(struct rotation *rotation, struct error *err)
{
	return end(rotation,
		   (!exists(rotation->current) || session_remove(rotation->current, err)) &&
			   move_if_there(rotation->aside, rotation->current, err));
}

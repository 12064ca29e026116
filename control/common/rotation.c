#include "control/common/rotation.h"

#include <sys/stat.h>

#include "lib/store/annex.h"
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

/* The next session of that name would take it in. */
static bool remove_stray_annex(const char *session, struct error *err)
{
	return !annex_exists(session) || session_remove(session, err);
}

bool rotation_begin(struct rotation *rotation, const char *directory, struct error *err)
{
	*rotation = (struct rotation){
		.current = session_path(directory, SESSION_CURRENT),
		.aside = session_path(directory, SESSION_ASIDE),
		.previous = session_path(directory, SESSION_PREVIOUS),
	};
	return (move_if_there(rotation->aside, rotation->previous, err) &&
		move_if_there(rotation->current, rotation->aside, err) &&
		remove_stray_annex(rotation->current, err)) ||
	       end(rotation, false);
}

bool rotation_finish(struct rotation *rotation, struct error *err)
{
	return end(rotation, move_if_there(rotation->aside, rotation->previous, err));
}

bool rotation_undo(struct rotation *rotation, struct error *err)
{
	return end(rotation,
		   (!exists(rotation->current) || session_remove(rotation->current, err)) &&
			   move_if_there(rotation->aside, rotation->current, err));
}

#include "../../fake/sync_races.c"

#include "../../fake/sync_guest.c"

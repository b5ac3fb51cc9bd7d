/* Changes a database through SQL, so that the importer is tested and not SQLite. */
#include "fuzz.h"

#include <sqlite3.h>
#include <stdio.h>

static char *random_edit(struct fuzz_input *input, const char *table, const char *column)
{
    long long number = fuzz_number(input, 0);
    int every = 1 + (int)fuzz_below(input, 6);
    int remainder = (int)fuzz_below(input, (size_t)every);
    char rows[40];
    snprintf(rows, sizeof rows, "WHERE rowid %% %d = %d", every, remainder);
    switch (fuzz_below(input, 12)) {
    case 0:
        return sqlite3_mprintf("ALTER TABLE \"%w\" DROP COLUMN \"%w\"", table, column);
    case 1:
        return sqlite3_mprintf("DELETE FROM \"%w\" %s", table, rows);
    case 2:
    case 3:
        return sqlite3_mprintf("INSERT INTO \"%w\" SELECT * FROM \"%w\" %s", table, table, rows);
    case 4:
        return sqlite3_mprintf("UPDATE \"%w\" SET \"%w\" = NULL %s", table, column, rows);
    case 5:
        return sqlite3_mprintf("UPDATE \"%w\" SET \"%w\" = x'%016llx' %s", table, column, number,
                               rows);
    case 6:
    case 7:
        return sqlite3_mprintf("UPDATE \"%w\" SET \"%w\" = \"%w\" + %lld %s", table, column, column,
                               number, rows);
    default:
        return sqlite3_mprintf("UPDATE \"%w\" SET \"%w\" = %lld %s", table, column, number, rows);
    }
}

static char *edit_of_any_column(struct fuzz_input *input, sqlite3 *sqlite)
{
    sqlite3_stmt *columns = NULL;
    char *edit = NULL;
    sqlite3_prepare_v2(sqlite,
                       "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c",
                       -1, &columns, NULL);
    for (size_t seen = 1; columns && sqlite3_step(columns) == SQLITE_ROW; seen++) {
        if (fuzz_below(input, seen) != 0)
            continue;
        sqlite3_free(edit);
        edit = random_edit(input, (const char *)sqlite3_column_text(columns, 0),
                           (const char *)sqlite3_column_text(columns, 1));
    }
    sqlite3_finalize(columns);
    return edit;
}

void mutate_database(struct fuzz_input *input)
{
    sqlite3 *sqlite;
    sqlite3_open(":memory:", &sqlite);
    sqlite3_int64 size = (sqlite3_int64)input->size;
    sqlite3_deserialize(sqlite, "main", input->data, size, (sqlite3_int64)input->capacity, 0);
    char *edit = edit_of_any_column(input, sqlite);
    if (edit && sqlite3_exec(sqlite, edit, NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_serialize(sqlite, "main", &size, SQLITE_SERIALIZE_NOCOPY))
        input->size = (size_t)size;
    sqlite3_free(edit);
    sqlite3_close(sqlite);
}

/* Changes a database through SQL, so that the importer is tested and not SQLite. */
#include "fuzz.h"

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

enum { MAX_ROWS = 64 };

static char *random_edit(struct fuzz_input *input, const char *table, const char *column)
{
    long long number = fuzz_number(input, 0);
    int every = 1 + (int)fuzz_below(input, 6);
    int remainder = (int)fuzz_below(input, (size_t)every);
    char rows[40];
    snprintf(rows, sizeof rows, "WHERE rowid %% %d = %d", every, remainder);
    switch (fuzz_below(input, 16)) {
    case 0:
        return sqlite3_mprintf("ALTER TABLE \"%w\" DROP COLUMN \"%w\"", table, column);
    case 8:
        return sqlite3_mprintf("DROP TABLE \"%w\"", table);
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

static char *edit_of_text(struct fuzz_input *input, const char *table, const char *column,
                          const unsigned char *old)
{
    char text[FUZZ_TEXT_BYTES];
    snprintf(text, sizeof text, "%s", old ? (const char *)old : "");
    int length = (int)fuzz_text(input, text, strlen(text));
    return sqlite3_mprintf("UPDATE \"%w\" SET \"%w\" = %.*Q WHERE \"%w\" IS %Q", table, column,
                           length, text, column, old);
}

/* Stops at a random one of the query's first rows. Finalise the result. */
static sqlite3_stmt *any_row(struct fuzz_input *input, sqlite3 *sqlite, const char *query)
{
    sqlite3_stmt *rows = NULL;
    size_t count = 0;
    sqlite3_prepare_v2(sqlite, query, -1, &rows, NULL);
    while (count < MAX_ROWS && sqlite3_step(rows) == SQLITE_ROW)
        count++;
    sqlite3_reset(rows);
    for (size_t steps = 1 + fuzz_below(input, count); steps > 0; steps--)
        sqlite3_step(rows);
    return rows;
}

static char *edit_of_any_column(struct fuzz_input *input, sqlite3 *sqlite)
{
    sqlite3_stmt *tables = any_row(input, sqlite, "SELECT name FROM sqlite_master");
    const char *table = (const char *)sqlite3_column_text(tables, 0);
    char *query = sqlite3_mprintf("SELECT * FROM \"%w\"", table);
    sqlite3_stmt *row = any_row(input, sqlite, query);
    int index = (int)fuzz_below(input, (size_t)sqlite3_column_count(row));
    const char *column = row ? sqlite3_column_name(row, index) : "";
    char *edit = sqlite3_column_type(row, index) == SQLITE_TEXT && fuzz_below(input, 2)
                     ? edit_of_text(input, table, column, sqlite3_column_text(row, index))
                     : random_edit(input, table, column);
    sqlite3_finalize(row);
    sqlite3_finalize(tables);
    sqlite3_free(query);
    return edit;
}

void mutate_database(struct fuzz_input *input)
{
    sqlite3 *sqlite;
    sqlite3_open(":memory:", &sqlite);
    sqlite3_int64 size = (sqlite3_int64)input->size;
    sqlite3_deserialize(sqlite, "main", input->data, size, (sqlite3_int64)input->capacity, 0);
    for (size_t rounds = 1 + fuzz_below(input, 3); rounds > 0; rounds--) {
        char *edit = edit_of_any_column(input, sqlite);
        sqlite3_exec(sqlite, edit, NULL, NULL, NULL);
        sqlite3_free(edit);
    }
    if (sqlite3_serialize(sqlite, "main", &size, SQLITE_SERIALIZE_NOCOPY))
        input->size = (size_t)size;
    sqlite3_close(sqlite);
}

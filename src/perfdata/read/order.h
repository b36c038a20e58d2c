// Puts a reader's records into time order, holding no more of them than its rounds require.
#pragma once

#include "perfdata/read/reader.h"

struct order;

struct order *order_create(struct reader *reader);
void order_destroy(struct order *order);
DEFINE_AUTO(order);

// As reader_next. A FINISHED_ROUND comes out after the records that it released.
enum read_result order_next(struct order *order, struct record *record);

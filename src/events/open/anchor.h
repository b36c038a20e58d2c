// Keeps the calls of a probed function from being missed in child processes.
//
// At a switch between two tasks that inherited the same events, the kernel swaps their events. A
// task that exits with another's uprobe event takes the probe out of that other process, whose
// later calls nobody sees. An anchor is an idle event whose presence prevents the swap.
#pragma once

#include "events/open/opener.h"

// On each thread that the list's events were opened on, if one of them is an inherited uprobe.
MUST_USE struct error *open_anchors(struct opener *opener);

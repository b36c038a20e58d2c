#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/short_name.h"
#include "view/waits/waits.h"
#include "view/waits/words.h"

enum {
    LINE_WIDTH = 100,
    INDENT = 4
};

// Root first, wrapped. The kernel's frames are shown only where there are no others, or on request.
static void put_stack(struct call_chain chain, bool everything, struct output *out) {
    uint32_t innermost = 0;
    while (innermost < chain.depth && (call_chain_at(chain, innermost)->kind == FUNCTION_MARKER ||
                                       function_in_kernel(call_chain_at(chain, innermost))))
        innermost++;
    if (everything || innermost == chain.depth)
        innermost = 0;
    size_t column = 0;
    for (uint32_t i = chain.depth; i-- > innermost;) {
        const struct function *function = call_chain_at(chain, i);
        if (!i && function->kind == FUNCTION_MARKER)
            break;
        AUTO_FREE char *name = everything ? str_copy(function->label) : short_name(function->label);
        size_t width = text_width(name) + strlen(" > ");
        if (!column || column + width > LINE_WIDTH) {
            output_str(out, column ? " >\n" : "");
            output_repeat(out, ' ', column = INDENT);
        } else {
            output_str(out, " > ");
        }
        output_text(out, name);
        column += width;
    }
    output_str(out, column ? "\n" : "");
}

static void put_seconds(uint64_t us, struct output *out) {
    output_printf(out, "%" PRIu64 ".%06" PRIu64, us / 1000000, us % 1000000);
}

static void put_waker(const struct waits_view *view, const struct wait *wait, struct output *out) {
    const struct wakeup *wakeup = wait_wakeup(view->history, wait);
    enum wait_reason reason = wait_reason_of(view->history, wait);
    if (!wakeup && view->history->has_wakeups && reason != REASON_CPU_QUEUE &&
        reason != REASON_SLEEP)
        output_str(out, "  woken by no recorded thread\n");
    if (!wakeup)
        return;
    if (wakeup->by_exit) {
        output_printf(out, "  %swoken by the exit of ", reason == REASON_CHILD ? "" : "probably ");
        output_text(out, wakeup->comm);
        output_printf(out, " (tid %d)\n", wakeup->tid);
        return;
    }
    output_str(out, "  woken by ");
    output_text(out, wakeup_name(wakeup));
    if (!wakeup->in_interrupt && wakeup->tid > 0)
        output_printf(out, " (tid %d)", wakeup->tid);
    const struct function *function = history_function(view->history, wakeup->stack);
    if (!wakeup->in_interrupt && function && wakeup->thread != HISTORY_NONE) {
        output_str(out, " in ");
        output_text(out, function->label);
    }
    output_printf(out, ", then queued for a CPU for %s\n",
                  duration_text(wait_queued_time(wait, wakeup)).text);
    put_stack(wakeup_chain(view->history, wakeup), view->everything, out);
}

static void put_single_wait(const struct waits_view *view, struct single_wait single,
                            struct output *out) {
    const struct history *history = view->history;
    const struct wait *wait = single.wait;
    const struct function *function = history_function(history, wait->stack);
    const struct command_line *arguments = history_arguments(history, single.thread, wait->start);
    output_printf(out, "%s %s at +%.3f s: ", duration_text(wait->length).text,
                  wait_reason_name(wait_reason_of(history, wait)),
                  (double)(wait->start - single.thread->origin) / (double)NS_PER_SECOND);
    output_text(out, wait->comm);
    output_printf(out, " (tid %d)%s", single.thread->tid, function ? " in " : "");
    output_text(out, function ? function->label : "");
    output_str(out, "   --time ");
    put_seconds(wait->start / NS_PER_US, out);
    output_char(out, ',');
    put_seconds((wait->start + wait->length) / NS_PER_US + 1, out);
    output_char(out, '\n');
    if (arguments) {
        output_str(out, "    $ ");
        output_command_line(out, arguments, view->everything ? SIZE_MAX : LINE_WIDTH - INDENT - 2);
        output_char(out, '\n');
    }
    put_stack(history_chain(history, wait->stack), view->everything, out);
    put_waker(view, wait, out);
}

void waits_print_text(const struct waits_view *view, struct output *out) {
    if (!view->shows_path && !view->longest.count)
        wait_table_print(view, out);
    VEC_EACH (single, &view->longest) {
        output_str(out, single == view->longest.items ? "" : "\n");
        put_single_wait(view, *single, out);
    }
    if (view->shows_path) {
        output_str(out, view->longest.count ? "\n" : "");
        critical_path_print(view, out);
    }
}

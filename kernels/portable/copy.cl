// Copies runs of bytes under nested loops.
#include "portable/copy_args.h"
#include "portable/worker.h"

KERNEL void copy(GLOBAL const uchar *source, GLOBAL uchar *target, copy_args args WORKER_PARAM) {
    for (i64 run = 0; run < args.runs; run++) {
        i64 from = args.from, to = args.to, rest = run;
        for (int i = 0; i < args.rank; rest /= args.axes[i++].extent) {
            from += rest % args.axes[i].extent * args.axes[i].from;
            to += rest % args.axes[i].extent * args.axes[i].to;
        }
        for (i64 i = 0; i < args.run; i++) target[to + i] = source[from + i];
    }
}
HOST_ENTRY(copy, copy_args, buffers[0], buffers[1])

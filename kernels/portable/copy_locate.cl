// Notes the addresses of places in a table, so that one launch can reach more buffers than it has arguments.
// On a CPU a buffer stays where it is for as long as it lives.
#include "portable/copy_args.h"
#include "portable/worker.h"

typedef GLOBAL uchar *address;

KERNEL void copy_locate(GLOBAL void *table, address p0, address p1, address p2, address p3, address p4,
                        address p5, address p6, address p7, address p8, address p9, address p10, address p11,
                        address p12, address p13, address p14, address p15, address p16, address p17,
                        address p18, address p19, address p20, address p21, address p22,
                        locate_args args WORKER_PARAM) {
    address places[COPY_LOCATED_PLACES] = {p0,  p1,  p2,  p3,  p4,  p5,  p6,  p7,  p8,  p9,  p10, p11,
                                           p12, p13, p14, p15, p16, p17, p18, p19, p20, p21, p22};
    for (int i = 0; i < COPY_LOCATED_PLACES; i++)
        ((GLOBAL address *)table)[args.first + i] = places[i] + args.offsets[i];
}
HOST_ENTRY(copy_locate, locate_args, buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],
           buffers[6], buffers[7], buffers[8], buffers[9], buffers[10], buffers[11], buffers[12], buffers[13],
           buffers[14], buffers[15], buffers[16], buffers[17], buffers[18], buffers[19], buffers[20],
           buffers[21], buffers[22], buffers[23])

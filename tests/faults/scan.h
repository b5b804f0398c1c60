#ifndef TESTS_FAULTS_SCAN_H
#define TESTS_FAULTS_SCAN_H

#include "faults/workloads.h"

// From a NIfTI file to labels and a preview, by fitting and by windows. Writes its files first.
workload scan_workload(void);

#endif

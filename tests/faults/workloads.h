// Whole uses of the library: each creates, runs, checks and destroys. They assert nothing, so any thread may
// run them, and a wrong result is VXK_ERROR_MISMATCH.
#ifndef TESTS_FAULTS_WORKLOADS_H
#define TESTS_FAULTS_WORKLOADS_H

#include <voxkern/voxkern.h>

typedef struct workload {
    const char *name;
    vxk_status (*perform)(vxk_device *device, const char *name);
} workload;

// In the notation, on buffers.
vxk_status perform_problem(vxk_device *device, const char *problem);

// These two run small U-Nets on host memory, one from a graph and one from an ONNX file.
vxk_status perform_plan(vxk_device *device, const char *name);
vxk_status perform_model(vxk_device *device, const char *name);

#define PROBLEM_WORKLOAD(problem) ((workload){problem, perform_problem})
#define PLAN_WORKLOAD ((workload){"a plan", perform_plan})
#define MODEL_WORKLOAD ((workload){"a model", perform_model})

// The small problems, the plan and the model. Past the last, the name is NULL.
workload workload_at(size_t index);

// Call first. Writes the model's file and computes what the networks should give.
void set_up_workloads(void);

#endif

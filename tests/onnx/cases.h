// Small models for each form that the importer takes, in the notation of support/onnx_builder.h.
#ifndef TESTS_ONNX_CASES_H
#define TESTS_ONNX_CASES_H

typedef struct onnx_case {
    const char *name, *model;
    const char *twin;   // gives the expected outputs by other means, if the model does not state them
    const char *layers; // if set, a layer has a problem, or else operators, that start like this
} onnx_case;

// It ends with an entry of zeros.
extern const onnx_case onnx_cases[];

#endif

#include "onnx/cases.h"

#include <stddef.h>

#define LINE "input x f32[1,1,4]{1..};"
#define VOLUME "input x f32[2,4,3,4,5];"

// Every scale is a power of two, so that floats give the very same bytes as integers.
#define BYTES(type, zero)                                                                                    \
    "input x f32[1,2,3,4,5]; const s f32[]{0.015625}; const z " type "[]{" zero "}; q = QuantizeLinear x s " \
    "z;"
#define FILTER(type) "const w " type "[3,2,2,2,2]; const ws f32[3]{0.00390625,0.0078125,0.001953125};"
#define FLOAT_CONV                                                                                           \
    "a = DequantizeLinear q s z; b = DequantizeLinear w ws axis=0; c = Conv a b bias pads=[1,1,1,0,1,0];"
#define BIAS "const bias f32[3]{0.5,-0.25,1};"
#define REQUANTIZE(from) "y = QuantizeLinear " from " f32[]{0.03125} z; output y;"
// The Identity keeps the twin's convolution in floats.
#define QDQ(name, type, zero, activation, layers)                                                            \
    {                                                                                                        \
        name, BYTES(type, zero) FILTER("s8") BIAS FLOAT_CONV activation REQUANTIZE("d"),                     \
            BYTES(type, zero) FILTER("s8") BIAS FLOAT_CONV activation "e = Identity d;" REQUANTIZE("e"),     \
            layers                                                                                           \
    }
#define QLINEAR_CONV(name, type, weights, zeros, layers)                                                     \
    {                                                                                                        \
        name,                                                                                                \
            BYTES(type, "100") FILTER(weights) "y = QLinearConv q s z w ws " weights zeros                   \
                                               " f32[]{0.03125} z s32[3]{900,-70,5}; output y;",             \
            BYTES(type, "100")                                                                               \
                FILTER(weights) "a = DequantizeLinear q s z; b = DequantizeLinear w ws " weights zeros       \
                                " axis=0;"                                                                   \
                                "bs = Mul s ws; bias = DequantizeLinear s32[3]{900,-70,5} bs axis=0; c = "   \
                                "Conv a b bias; e = Identity c;" REQUANTIZE("e"),                            \
            layers                                                                                           \
    }
#define HALVES "const h f32[]{0.5}; const z u8[]{10}; input a u8[1,1,2]{12,18};"

#define CASE(name, model)                                                                                    \
    { name, model, NULL, NULL }
#define TWINS(name, model, twin)                                                                             \
    { name, model, twin, NULL }

const onnx_case onnx_cases[] = {
    CASE("nodes out of order, and dead ones that we lack",
         "input x f32[2]{1,-2}; y = Add b a; dead = Einsum x equation=ii; b = Neg a; lost = Relu nowhere; a "
         "= Relu x;"
         "output y f32[2]{0}; output b f32[2]{-1,0};"),
    CASE("outputs that are an input, a constant and each other",
         "input x f32[2]{1,2}; input unused s32[1]; const c s64[1]{7}; y = Identity x;"
         "output x f32[2]{1,2}; output c s64[1]{7}; output y f32[2]{1,2}; output y f32[2]{1,2};"),
    CASE(
        "typed data",
        "const a f16[3]{1,-2,0.5} typed; const b s8[3]{-128,5,127} typed; const c u32[2]{7,4000000000} typed;"
        "const d f64[2]{0.1,2} typed; const e bool[2]{1,0} typed; const f s64[2]{-5,6} typed; const g "
        "f32[2]{3,4} typed;"
        "output a f16[3]{1,-2,0.5}; output b s8[3]{-128,5,127}; output c u32[2]{7,4000000000}; output d "
        "f64[2]{0.1,2};"
        "output e bool[2]{1,0}; output f s64[2]{-5,6}; output g f32[2]{3,4};"),
    CASE("constants",
         "a = Constant value_float=1.5; b = Constant value_int=-3; c = Constant value_floats=[1.,2.];"
         "d = Constant value_ints=[4,5]; e = Constant value=u8[2]{6,7}; f = ConstantOfShape {2,1};"
         "g = ConstantOfShape {2} value=s32[1]{9}; output a f32[]{1.5}; output b s64[]{-3}; output c "
         "f32[2]{1,2};"
         "output d s64[2]{4,5}; output e u8[2]{6,7}; output f f32[2,1]{0}; output g s32[2]{9};"),
    CASE("shape arithmetic on dynamic axes",
         "input x f32[n=2,2*(m//2)=6]{0..}; s = Shape x; w = Gather s s64[]{-1}; h = Div w s64[]{4}; u = "
         "Unsqueeze h {0};"
         "t = Concat {-1} u {3} axis=0; y = Reshape x t; n = Size x; l = Shape x start=-1; p = ReduceProd s "
         "keepdims=0;"
         "r = Range s64[]{1} w s64[]{2}; f = CastLike r x; output y f32[4,1,3]{0..}; output n s64[]{12};"
         "output l s64[1]{6}; output p s64[]{12}; output f f32[3]{1,3,5};"),
    CASE("functions of constants", "a = Mod {-7,7} {3,-3}; b = Mod {-7,7} {3,-3} fmod=1; c = Floor "
                                   "f32[2]{-1.5,1.5}; d = Ceil f32[2]{-1.5,1.5};"
                                   "e = Pow {2,-3} {3}; f = Sqrt f32[]{9}; g = Range f32[]{1} f32[]{0} "
                                   "f32[]{-0.5}; output a s64[2]{2,-2};"
                                   "output b s64[2]{-1,1}; output c f32[2]{-2,1}; output d f32[2]{-1,2}; "
                                   "output e s64[2]{8,-27}; output f f32[]{3};"
                                   "output g f32[2]{1,0.5};"),
    CASE("comparisons of constants", "e = Equal {1,9007199254740993} {1,9007199254740992}; l = Less "
                                     "s64[2,1]{1,3} {2,3}; g = GreaterOrEqual {1,2} {2};"
                                     "n = Not e; a = And l g; w = Where l f32[]{5} f32[2]{6,7}; output e "
                                     "bool[2]{1,0}; output n bool[2]{0,1};"
                                     "output a bool[2,2]{0,1,0,0}; output w f32[2,2]{5,5,6,7};"),
    CASE("gather", "input x f32[2,4]{0..}; a = Gather x s64[]{1}; b = Gather x s64[2,3]{1,2,-2,-1,0,0} "
                   "axis=1; c = Gather x {};"
                   "output a f32[4]{4..}; output b f32[2,2,3]{1,2,2,3,0,0,5,6,6,7,4,4}; output c f32[0,4];"),
    CASE("many inputs",
         "input x f32[3]{1,5,9}; s = Sum x x x x x x x x x x x x x x x; m = Mean x f32[]{2} f32[3]{0,2,4};"
         "l = Min x f32[]{6} f32[3]{0,7,7}; h = Max x; output s f32[3]{15,75,135}; output m f32[3]{1,3,5};"
         "output l f32[3]{0,5,6}; output h f32[3]{1,5,9};"),
    CASE("broadcasting before opset 7", "opset 6; input x f32[1,2,2]{-1,-2,-3,4}; a = Add x f32[2]{10,20} "
                                        "broadcast=1 axis=1; b = Mul x f32[2]{1,0} broadcast=1;"
                                        "p = PRelu x f32[2]{2,3}; output a f32[1,2,2]{9,8,17,24}; output b "
                                        "f32[1,2,2]{-1,0,-3,0}; output p f32[1,2,2]{-2,-4,-9,4};"),
    CASE("attributes that became inputs",
         "opset 9;" LINE "c = Clip x min=2. max=3.; p = Pad x pads=[0,0,1,0,0,-1] value=9.; s = Slice x "
         "starts=[1] ends=[-1] axes=[2];"
         "q = Squeeze x axes=[1]; u = Unsqueeze s axes=[0,4]; m = ReduceMean x axes=[2] keepdims=0; a,b = "
         "Split x axis=2 split=[1,3];"
         "output c f32[1,1,4]{2,2,3,3}; output p f32[1,1,4]{9,1,2,3}; output q f32[1,4]{1..}; output u "
         "f32[1,1,1,2,1]{2,3};"
         "output m f32[1,1]{2.5}; output b f32[1,1,3]{2..};"),
    CASE("the same as inputs", LINE
         "c = Clip x - f32[]{3}; p = Pad x {1,-1} f32[]{9} {-1}; s = Slice x {-1} {-9223372036854775808} {2} "
         "{-2};"
         "q = Squeeze x; m = ReduceMean x {} noop_with_empty_axes=1; a,b,e = Split x axis=2 num_outputs=3;"
         "output c f32[1,1,4]{1,2,3,3}; output p f32[1,1,4]{9,1,2,3}; output s f32[1,1,2]{4,2}; output q "
         "f32[4]{1..};"
         "output m f32[1,1,4]{1..}; output b f32[1,1,2]{3,4}; output e f32[1,1,0];"),
    CASE("pad modes", LINE "e = Pad x {0,0,2,0,0,1} mode=edge; r = Pad x {0,0,2,0,0,1} mode=reflect; w = Pad "
                           "x {0,0,2,0,0,1} mode=wrap;"
                           "output e f32[1,1,7]{1,1,1,2,3,4,4}; output r f32[1,1,7]{3,2,1,2,3,4,3}; output w "
                           "f32[1,1,7]{3,4,1,2,3,4,1};"),
    CASE("views and copies",
         "input x f32[2,3]{0..}; t = Transpose x; r = Reshape t {0,1,-1}; f = Flatten r axis=3; e = Expand x "
         "{2,1,1};"
         "l = Tile t {1,2}; d,m = Dropout x f32[]{0.5} bool[]{0}; output f f32[6,1]{0,3,1,4,2,5}; output e "
         "f32[2,2,3]{0,1,2,3,4,5};"
         "output l f32[3,4]{0,3,0,3,1,4,1,4,2,5,2,5}; output d f32[2,3]{0..}; output m bool[2,3]{1};"),
    CASE("blocks of channels",
         "input x f32[1,8,1,1]{0..}; a = DepthToSpace x blocksize=2; b = DepthToSpace x blocksize=2 mode=CRD;"
         "c = SpaceToDepth a blocksize=2; output a f32[1,2,2,2]{0,2,4,6,1,3,5,7}; output b "
         "f32[1,2,2,2]{0..}; output c f32[1,8,1,1]{0..};"),
    CASE("activations with their defaults",
         "input x f32[2]{-1,2}; a = LeakyRelu x; b = Elu x; c = HardSigmoid x; d = Gelu x; e = Gelu x "
         "approximate=tanh;"
         "f = Selu x; g = HardSwish x; output a f32[2]{-0.01,2}; output b f32[2]{-0.6321206,2}; output c "
         "f32[2]{0.3,0.9};"
         "output d f32[2]{-0.1586553,1.9544997}; output e f32[2]{-0.158808,1.9545977}; output f "
         "f32[2]{-1.1113307,2.101402};"
         "output g f32[2]{-0.3333333,1.6666667};"),
    CASE("bounds that only a run knows",
         "input x f32[3]{-4,2,5}; input low f32[]{-1}; a = Clip x low f32[]{4}; b = Abs x; c = Reciprocal x; "
         "d = Cast x to=6;"
         "e = Clip d s32[]{0}; output a f32[3]{-1,2,4}; output b f32[3]{4,2,5}; output c "
         "f32[3]{-0.25,0.5,0.2}; output e s32[3]{0,2,5};"),
    CASE("softmax before opset 13",
         "opset 11; input x f32[1,2,2]{0}; y = Softmax x; output y f32[1,2,2]{0.25};"),
    CASE("softmax and argmax",
         "input x f32[1,4,2]{0}; y = Softmax x; a = ArgMax x axis=1 select_last_index=1 keepdims=0;"
         "output y f32[1,4,2]{0.5}; output a s64[1,2]{3};"),
    CASE("matrix products", "input a f32[2,2]{1..}; g = Gemm a f32[1,2]{1,-1} f32[1]{10} transA=1 transB=1 "
                            "alpha=2. beta=0.5; m = MatMul a f32[2]{1,1};"
                            "output g f32[2,1]{1,1}; output m f32[2]{3,7};"),

    CASE("auto_pad of a convolution", LINE
         "const w f32[1,1,2]{1,10}; u = Conv x w auto_pad=SAME_UPPER; l = Conv x w auto_pad=SAME_LOWER;"
         "v = Conv x w auto_pad=VALID; d = Conv x w auto_pad=SAME_LOWER dilations=[3]; s = Conv x w "
         "auto_pad=SAME_UPPER strides=[3];"
         "output u f32[1,1,4]{21,32,43,4}; output l f32[1,1,4]{10,21,32,43}; output v f32[1,1,3]{21,32,43};"
         "output d f32[1,1,4]{20,30,41,2}; output s f32[1,1,2]{21,4};"),
    TWINS("two spatial axes",
          "input x f32[1,4,5,6]; const w f32[6,2,2,3]; c = Conv x w group=2 strides=[2,1] pads=[1,0,0,2] "
          "dilations=[1,2];"
          "y = MaxPool c kernel_shape=[2,3] pads=[0,1,1,0]; output y;",
          "input x f32[1,4,5,6]; const w f32[6,2,2,3]; a = Unsqueeze x {3}; b = Unsqueeze w {3};"
          "c = Conv a b group=2 strides=[2,1,1] pads=[1,0,0,0,0,2] dilations=[1,1,2];"
          "p = MaxPool c kernel_shape=[2,1,3] pads=[0,0,1,1,0,0]; y = Squeeze p {3}; output y;"),
    CASE("weights and shapes as inputs", LINE "input w f32[1,1,2]{1,10}; input b f32[1]{100}; input s "
                                              "s64[2]{3,1}; h = Neg w; c = Conv x h b; y = Reshape c s;"
                                              "output y f32[3,1]{79,68,57};"),
    CASE("the padding of a transposed convolution",
         "input x f32[1,1,2]{1,2}; const w f32[1,1,3]{1,10,100}; u = ConvTranspose x w strides=[2] "
         "auto_pad=SAME_UPPER;"
         "l = ConvTranspose x w strides=[2] auto_pad=SAME_LOWER; s = ConvTranspose x w strides=[2] "
         "output_shape=[4];"
         "b = ConvTranspose x w strides=[2] output_shape=[6]; output u f32[1,1,4]{1,10,102,20}; output l "
         "f32[1,1,4]{10,102,20,200};"
         "output s f32[1,1,4]{10,102,20,200}; output b f32[1,1,6]{1,10,102,20,200,0};"),
    CASE("output padding is computed, not filled",
         "input x f32[1,1,6,6,6]{1}; y = ConvTranspose x f32[1,1,2,2,2]{1} pads=[3,3,3,3,3,3] "
         "dilations=[2,2,2] output_padding=[1,1,1];"
         "output y f32[1,1,3,3,3]{8};"),
    CASE("the last plane holds the bias alone",
         "input x f32[1,1,2,3,4]{1}; c = ConvTranspose x f32[1,1,3,3,3]{1} f32[1]{7} strides=[2,2,2] "
         "pads=[0,1,1,0,1,1] output_padding=[1,0,1];"
         "s = Shape c; y = Gather c s64[]{5} axis=2; output s s64[5]{1,1,6,5,8}; output y f32[1,1,5,8]{7};"),
    CASE("ceil_mode starts no window in the padding",
         "input x f32[1,2,3,6,5]{-1}; y = MaxPool x kernel_shape=[3,3,3] strides=[3,3,3] pads=[1,1,1,1,1,1] "
         "ceil_mode=1;"
         "output y f32[1,2,2,3,2]{-1};"),
    CASE("an overhang does not count in an average",
         "input x f32[1,1,4,4,4]{1}; p = AveragePool x kernel_shape=[3,3,3] strides=[2,2,2] "
         "pads=[1,1,1,1,1,1] ceil_mode=1 count_include_pad=1;"
         "f = Reshape p {27}; y = Gather f {0,13,26}; output y f32[3]{0.2962963,1,0.125};"),
    CASE("pools", LINE "m = MaxPool x kernel_shape=[2]; l = AveragePool x kernel_shape=[2] "
                       "auto_pad=SAME_LOWER; g = GlobalAveragePool x;"
                       "h = GlobalMaxPool x; d = MaxPool x kernel_shape=[2] dilations=[2] "
                       "auto_pad=SAME_UPPER; output m f32[1,1,3]{2,3,4};"
                       "output l f32[1,1,4]{1,1.5,2.5,3.5}; output g f32[1,1,1]{2.5}; output h "
                       "f32[1,1,1]{4}; output d f32[1,1,4]{2,3,4,3};"),
    CASE("sizes are exact ratios", "input x f32[1,1,1,1,26]{0..}; r = Resize x - - {1,1,1,1,64} "
                                   "coordinate_transformation_mode=asymmetric nearest_mode=floor;"
                                   "y = Gather r {31,32} axis=4; output y f32[1,1,1,1,2]{12,13};"),
    CASE("upsample", "opset 7; input x f32[1,1,1,2]{0,4}; n = Upsample x scales=[1.,1.,1.,2.]; l = Upsample "
                     "x scales=[1.,1.,1.,2.] mode=linear;"
                     "output n f32[1,1,1,4]{0,0,4,4}; output l f32[1,1,1,4]{0,2,4,4};"),
    CASE("resize of opset 10", "opset 10; input x f32[1,1,1,2]{0,4}; y = Resize x f32[4]{1,1,1,2} "
                               "mode=linear; output y f32[1,1,1,4]{0,2,4,4};"),
    CASE("resize of named axes", "input x f32[2,2]{0,4,8,12}; a = Resize x - f32[1]{2} axes=[1] mode=linear; "
                                 "b = Resize x - - {3} axes=[0] mode=linear "
                                 "coordinate_transformation_mode=align_corners; output a "
                                 "f32[2,4]{0,1,3,4,8,9,11,12}; output b f32[3,2]{0,4,4,8,8,12};"),
    CASE("keep_aspect_ratio_policy",
         "input x f32[1,1,2,3]{0,6,12}; a = Resize x - - {3,9} axes=[2,3] "
         "keep_aspect_ratio_policy=not_larger mode=linear;"
         "b = Resize x - - {4,3} axes=[2,3] keep_aspect_ratio_policy=not_smaller; output a "
         "f32[1,1,3,5]{0,3,7,11,12};"
         "output b f32[1,1,4,6]{0,0,6,6,12,12};"),
    CASE("corners as ONNX aligns them",
         LINE "y = Resize x - f32[3]{1,1,0.6} mode=linear coordinate_transformation_mode=align_corners; "
              "output y f32[1,1,2]{1,3.142857};"),
    CASE("corners as PyTorch aligns them",
         "producer pytorch;" LINE
         "y = Resize x - f32[3]{1,1,0.6} mode=linear coordinate_transformation_mode=align_corners;"
         "output y f32[1,1,2]{1,4};"),

    CASE("norms", "input x f32[1,2,2]{1,3,10,30}; const s f32[2]{1,2}; const b f32[2]{0,5}; i = "
                  "InstanceNormalization x s b epsilon=0.;"
                  "n = BatchNormalization x s b f32[2]{1,10} f32[2]{3,99} epsilon=1.; l = LayerNormalization "
                  "x s b epsilon=0.;"
                  "output i f32[1,2,2]{-1,1,3,7}; output n f32[1,2,2]{0,1,5,9}; output l f32[1,2,2]{-1,7};"),
    CASE("statistics of f16 are not summed in f16",
         "input x f16[1,1,4,4,4]{512,-512}; y = InstanceNormalization x f16[1]{1} f16[1]{0}; output y "
         "f16[1,1,4,4,4]{1,-1};"),
    CASE("statistics far from zero", "input x f32[1,1,32,32,32]{999,1001}; y = InstanceNormalization x "
                                     "f32[1]{1} f32[1]{0} epsilon=0.; output y f32[1,1,32,32,32]{-1,1};"),
#define GROUP_NORM(between)                                                                                  \
    VOLUME "r = Reshape x {0,2,-1};" between                                                                 \
           "n = InstanceNormalization i f32[2]{1,2} f32[2]{0,1}; s = Shape x; b = Reshape n s;"              \
           "m = Mul b f32[4,1,1,1]{1..}; y = Add m f32[4,1,1,1]{5..}; output y;"
#define BY_RESHAPES GROUP_NORM("i = Mul r f32[]{1};")
    {"group norm as PyTorch writes it", GROUP_NORM("i = Reshape x {2,2,-1};"), BY_RESHAPES, "norm"},
    {"group norm of opset 21",
     "opset 21;" VOLUME "y = GroupNormalization x f32[4]{1,2,6,8} f32[4]{5,6,10,12} num_groups=2; output y;",
     BY_RESHAPES, "norm"},
    TWINS("group norm of opset 18",
          "opset 18;" VOLUME "y = GroupNormalization x f32[2]{1,2} f32[2]{3,4} num_groups=2; output y;",
          "opset 21;" VOLUME
          "y = GroupNormalization x f32[4]{1,1,2,2} f32[4]{3,3,4,4} num_groups=2; output y;"),
    TWINS("a reshape across channels is no group norm",
          VOLUME "r = Reshape x {2,3,-1}; y = InstanceNormalization r f32[3]{1..} f32[3]{0}; output y;",
          VOLUME "r = Reshape x {2,3,-1}; i = Identity r; y = InstanceNormalization i f32[3]{1..} f32[3]{0}; "
                 "output y;"),

    CASE("a pair saturates, as the ReLU that it replaced",
         "input x f32[4]{-3,0.75,1.25,200}; q = QuantizeLinear x f32[]{0.5}; y = DequantizeLinear q "
         "f32[]{0.5};"
         "output q u8[4]{0,2,2,255}; output y f32[4]{0,1,1,127.5};"),
    CASE("a scale for each index of an axis",
         "opset 21; input x f32[2,2]{4,4,-8,-8}; const s f32[2]{1,4}; q = QuantizeLinear x s s8[2]{1,2} "
         "axis=0;"
         "y = DequantizeLinear q s; w = QuantizeLinear x f32[]{0.001953125} output_dtype=5; output q "
         "s8[2,2]{5,5,0,0};"
         "output y f32[2,2]{5,20,0,0}; output w s16[2,2]{2048,2048,-4096,-4096};"),
    QDQ("a quantized convolution with a ReLU", "u8", "100", "d = Relu c;", "conv3d:u8"),
    QDQ("a quantized convolution with a clip", "s8", "-3", "d = Clip c f32[]{-0.5} f32[]{1};", "conv3d:s8"),
    QDQ("a quantized convolution with a leaky ReLU", "s8", "0", "d = LeakyRelu c alpha=0.25;", "conv3d:s8"),
    QDQ("a slope that needs floats", "s8", "0", "d = LeakyRelu c alpha=-0.5;", "conv3d:f32"),
    QDQ("16 bits need floats", "u16", "300", "d = Relu c;", "conv3d:f32"),
    {"a quantized convolution without zero points or bias",
     "input q u8[1,1,3]{1,2,200}; a = DequantizeLinear q f32[]{0.5}; b = DequantizeLinear s8[1,1,2]{2,1} "
     "f32[]{1}; c = Conv a b;"
     "y = QuantizeLinear c f32[]{0.25}; output y u8[1,1,2]{8,255};",
     NULL, "conv3d:u8"},
    QLINEAR_CONV("QLinearConv", "u8", "u8", "[3]{128}", "conv3d:u8"),
    QLINEAR_CONV("a zero point for each filter needs floats", "u8", "u8", "[3]{120,128,130}", "conv3d:f32"),
    {"a bias that could overflow needs floats",
     "input q u8[1,1,2]{0,255}; const z u8[]{0}; const s f32[]{1}; y = QLinearConv q s z u8[1,1,1]{255} s z "
     "f32[]{16777216} z s32[1]{2147483000};"
     "output y u8[1,1,2]{128};",
     NULL, "conv3d:f32"},
    CASE("ONNX Runtime's quantized operators", HALVES
         "s = com.microsoft:QLinearAdd a h z a h - f32[]{1} z; m = com.microsoft:QLinearMul a h z a h z h z;"
         "g = com.microsoft:QLinearGlobalAveragePool a h z h z channels_last=0; c = "
         "com.microsoft:QLinearConcat f32[]{1} z a h z a f32[]{1} z axis=2;"
         "p = QLinearMatMul a h z u8[2,1]{11,12} h z h z; f = Flatten a; e = com.microsoft:QGemm f h z "
         "u8[1,2]{11,12} h z s32[1]{2} transB=1;"
         "output s u8[1,1,2]{17,23}; output m u8[1,1,2]{12,42}; output g u8[1,1,1]{15}; output c "
         "u8[1,1,4]{11,14,12,18};"
         "output p u8[1,1,1]{19}; output e f32[1,1]{5};"),
    {0},
};

// The headers and the linkage, as a C++ program sees them.
#include <array>
#include <cstring>
#include <iostream>
#include <memory>
#include <voxkern/opencl.h>
#include <voxkern/voxkern.h>

template <size_t size> static vxk_tensor vector_of(std::array<float, size> &values) {
    vxk_tensor tensor{};
    tensor.rank = 1;
    tensor.shape[0] = size;
    tensor.data = values.data();
    return tensor;
}

int main() {
    std::array<float, 2> in{1, 2};
    std::array<float, 4> out{}, expected{1, 2, 1, 2};
    const vxk_tensor x = vector_of(in), y = vector_of(out);
    const vxk_tile_params twice{1, {2}};

    vxk_device *opened = nullptr;
    vxk_status status = vxk_device_open(nullptr, &opened);
    std::unique_ptr<vxk_device, decltype(&vxk_device_destroy)> device(opened, vxk_device_destroy);
    if (status == VXK_OK) status = vxk_tile(device.get(), &twice, &x, &y);
    if (status != VXK_OK) std::cerr << vxk_last_error() << '\n';
    return out == expected && std::strcmp(vxk_version(), VXK_VERSION) == 0 ? 0 : 1;
}

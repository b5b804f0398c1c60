"""From a scan to a network's result on the scan's own grid, as `voxkern run` does it."""

import functools
import os
from ctypes import c_char_p
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _arguments as arguments
from . import _arrays as arrays
from . import _library as library
from . import _structs as structs
from ._arguments import Triple
from ._arrays import Array, Shape
from ._library import Error
from ._model import Model
from ._plan import Plan, read_plan
from ._progress import CALLBACK, Listener, Progress, needs_listener
from ._turns import Turns

Path: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Segmentation:
    """With an affine, `array` has nibabel's axes: i, j, k, and then any channels."""

    array: Array = field(repr=False)
    affine: Array | None = field(repr=False)
    axes: str  # in words: how the scan lay, and where the model's axes pointed
    size: Shape  # of the volume that the model saw, after fitting
    piece: Shape  # of a window or a tile; else the same
    pass_count: int  # how often the model ran
    memory: int  # the planned peak, in bytes
    nonfinite_count: int  # voxels of the scan that are NaN or infinite
    plan: Plan  # of one pass

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)


class _Result:
    """An array of C's, whose memory NumPy uses in place."""

    _free = library.array_free  # on the class, which outlives the module's globals at interpreter exit

    def __init__(self) -> None:
        self.array = structs.Array()

    def __del__(self) -> None:
        self._free(self.array)

    @property
    def __array_interface__(self) -> dict[str, object]:
        tensor = self.array.tensor
        dtype, shape = arrays.C_TYPES[tensor.dtype], arrays.shape_of(tensor)
        return {"version": 3, "typestr": dtype.str, "shape": shape, "data": (tensor.data, False)}


def _affine_of(geometry: structs.Geometry) -> Array | None:
    if not geometry.nifti_version:
        return None
    return np.vstack([geometry.sform if geometry.sform_code else geometry.qform, [0, 0, 0, 1]])


def _geometry_of(affine: object) -> structs.Geometry:
    matrix = arrays.as_array(affine, "affine", np.dtype(np.float64))
    if matrix.shape != (4, 4) or matrix.dtype.kind not in "iuf" or not np.isfinite(matrix).all():
        raise arguments.wrong("affine", affine, "a finite 4 x 4 matrix")
    # As nibabel saves an affine: an aligned sform, and a qform that holds only the size of a voxel.
    geometry = structs.Geometry(nifti_version=1, sform_code=2)
    np.ctypeslib.as_array(geometry.sform)[:] = matrix[:3]
    np.ctypeslib.as_array(geometry.qform)[:, :3] = np.diag(np.linalg.norm(matrix[:3, :3], axis=0))
    return geometry


def _part(value: Any, affine: object) -> structs.Array:
    """Takes an array, or an image of nibabel's."""
    if hasattr(value, "dataobj"):
        value, affine = value.dataobj, value.affine if affine is None else affine
    array = arrays.as_array(value, "the scan")
    arrays.c_type(array.dtype, "the scan")
    part = (
        structs.Array(arrays.describe(array))
        if affine is None
        else structs.Array(arrays.describe(array.T), _geometry_of(affine))
    )
    part.owner = array
    return part


def _overlap(value: float) -> float:
    share = arguments.real(value, "overlap")
    if not 0 <= share < 1:
        raise arguments.wrong("overlap", value, "at least 0 and below 1")
    return share or structs.NO_OVERLAP


class Segmenter:
    """Runs a model on scans, and keeps its plan from one to the next. The options are those of `voxkern run`.

    orient: where NIfTI's i, j and k shall point, as nibabel's axis codes, such as "LIA".
    nibabel_order: the model's depth, height and width are i, j, k, as in MONAI, and not k, j, i.
    normalize: "minmax" or "zscore", for each channel.
    fit: centres the scan among zeros, in a size that the model takes.
    argmax: gives each voxel's best class in place of the scores.
    window, overlap: sliding windows with Gaussian blending, as MONAI's `sliding_window_inference`.
    output_name: which of the model's outputs to take, if not the first.
    memory_limit: for the scan, the result and the model together, if not the model's own limit.
    profile: times each layer, for the result's plan.
    """

    def __init__(
        self,
        model: Model | Path,
        *,
        orient: str | None = None,
        nibabel_order: bool = False,
        normalize: str | None = None,
        fit: bool = False,
        argmax: bool = False,
        window: Triple | None = None,
        overlap: float = 0.25,
        output_name: str | None = None,
        memory_limit: int | str | None = None,
        profile: bool = False,
    ) -> None:
        self._options = {name: value for name, value in locals().items() if name not in ("self", "model")}
        self._listener, self._turns = Listener(), Turns()
        self._params = params = structs.SegmentParams(
            orientation=arguments.string(orient, "orient"),
            nibabel_order=arguments.flag(nibabel_order, "nibabel_order"),
            normalization=0
            if normalize is None
            else arguments.enum(normalize, "normalize", structs.NORMALIZATIONS),
            fits=arguments.flag(fit, "fit"),
            argmax=arguments.flag(argmax, "argmax"),
            output_name=arguments.string(output_name, "output_name"),
            memory_limit=arguments.byte_count(memory_limit, "memory_limit"),
            profiles=arguments.flag(profile, "profile"),
            user=self._listener.user,
        )
        if window is not None:
            params.window, params.overlap = arguments.positive_triple(window, "window"), _overlap(overlap)
        self._model = model if isinstance(model, Model) else Model(model)
        self._create(needs_listener(None))

    def _create(self, listens: bool) -> None:
        self._params.progress = CALLBACK if listens else structs.ProgressCallback()
        handle = library.SegmenterHandle()
        handle.model = self._model._handle
        library.segmenter_create(self._model._handle, self._params, handle)
        self._handle, self._listens = handle, listens

    def _run_files(
        self, paths: list[Path], output: bytes | None, preview: bytes | None, progress: Progress
    ) -> _Result:
        names = (c_char_p * len(paths))(*[arguments.string(path, "the scan's path") for path in paths])
        files, result = structs.SegmentFiles(names, len(names), output, preview), _Result()
        self._listener.call(progress, library.segmenter_run_files, self._handle, files, result.array)
        return result

    def _run_arrays(
        self, parts: list[structs.Array], output: bytes | None, preview: bytes | None, progress: Progress
    ) -> _Result:
        count, result = len(parts), _Result()
        self._listener.call(
            progress,
            library.segmenter_run,
            self._handle,
            (structs.Array * count)(*parts),
            count,
            result.array,
        )
        if output is not None:
            library.file_write(output, result.array.tensor, result.array.geometry)
        if preview is not None:
            library.preview_write(preview, parts[0], result.array)
        return result

    def _describe(self, result: _Result) -> Segmentation:
        report = library.segmenter_get_report(self._handle).contents
        array, affine = np.asarray(result), _affine_of(result.array.geometry)
        return Segmentation(
            array=array if affine is None else array.T,
            affine=affine,
            axes=library.text(report.axes),
            size=tuple(report.size),
            piece=tuple(report.piece),
            pass_count=report.pass_count,
            memory=report.memory,
            nonfinite_count=report.nonfinite_count,
            plan=read_plan(report.plan.contents, report.layer_seconds),
        )

    def run(
        self,
        scan: object,
        output: Path | None = None,
        *,
        affine: ArrayLike | None = None,
        preview: Path | None = None,
        progress: Progress = None,
    ) -> Segmentation:
        """Takes a file, an array or an image of nibabel's, or a list of those as the channels of one scan.

        output: a .npy, .nii or .nii.gz file to write as well.
        affine: of an array, whose axes are then nibabel's. Else they are [[batch,] channels,] d, h, w.
        preview: a PNG file of three slices with the labels over them.
        progress: as for `Model.run`.
        """
        values: list[Any] = list(scan) if isinstance(scan, list | tuple) else [scan]
        are_files = [isinstance(value, str | os.PathLike) for value in values]
        if any(are_files) and (affine is not None or not all(are_files)):
            raise Error("a scan in files takes neither arrays nor an affine beside them")
        outputs = arguments.string(output, "output"), arguments.string(preview, "preview")
        with self._turns:
            if needs_listener(progress) != self._listens:
                self._create(not self._listens)
            if any(are_files):
                return self._describe(self._run_files(values, *outputs, progress))
            return self._describe(
                self._run_arrays([_part(value, affine) for value in values], *outputs, progress)
            )

    __call__ = run

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(type(self), **self._options), (self._model,)


def segment(
    model: Model | Path,
    scan: object,
    output: Path | None = None,
    *,
    affine: ArrayLike | None = None,
    preview: Path | None = None,
    progress: Progress = None,
    **options: Any,
) -> Segmentation:
    """One scan through a `Segmenter` with these options."""
    return Segmenter(model, **options).run(scan, output, affine=affine, preview=preview, progress=progress)

"""Has LLVM optimise a translated game, and loads the result into this process."""

import ctypes
import functools
import itertools
from contextlib import suppress
from typing import Any

from gridsolve.authoring.compiler import job
from gridsolve.authoring.compiler.code import CELL, Code
from gridsolve.authoring.compiler.constants import define_constants
from gridsolve.authoring.compiler.errors import NotCompilable, Refused
from gridsolve.compiled.cache import kept_bytes
from gridsolve.core.arrays import Words

# Processors divide only 64 bits. For 128, LLVM calls these routines of the C compiler's library,
# which
# Python's process need not have. Numbers that fit take one instruction, and others long division.
_WIDE_DIVISION = """
define i128 @__udivti3(i128 %dividend, i128 %divisor) noinline {
start:
  %both = or i128 %dividend, %divisor
  %is_short = icmp ult i128 %both, 18446744073709551616
  br i1 %is_short, label %short, label %long
short:
  %short_dividend = trunc i128 %dividend to i64
  %short_divisor = trunc i128 %divisor to i64
  %short_quotient = udiv i64 %short_dividend, %short_divisor
  %widened = zext i64 %short_quotient to i128
  ret i128 %widened
long:
  %bit = phi i128 [127, %start], [%next_bit, %long]
  %rest = phi i128 [%dividend, %start], [%next_rest, %long]
  %quotient = phi i128 [0, %start], [%next_quotient, %long]
  %top = lshr i128 %rest, %bit
  %fits = icmp uge i128 %top, %divisor
  %multiple = shl i128 %divisor, %bit
  %reduced = sub i128 %rest, %multiple
  %next_rest = select i1 %fits, i128 %reduced, i128 %rest
  %digit = zext i1 %fits to i128
  %doubled = shl i128 %quotient, 1
  %next_quotient = or i128 %doubled, %digit
  %next_bit = sub i128 %bit, 1
  %is_done = icmp eq i128 %bit, 0
  br i1 %is_done, label %done, label %long
done:
  ret i128 %next_quotient
}

define i128 @__umodti3(i128 %dividend, i128 %divisor) noinline {
  %quotient = call i128 @__udivti3(i128 %dividend, i128 %divisor)
  %product = mul i128 %quotient, %divisor
  %remainder = sub i128 %dividend, %product
  ret i128 %remainder
}
"""

_OPTIMISATION_LEVEL = 3

_library_numbers = itertools.count()


class MachineCode:
    """A translated function, ready to run. It releases the GIL, and threads may share it."""

    def __init__(self, code: Code, is_worth_keeping: bool = False) -> None:
        """What is worth keeping goes into the cache of compiled code, where other processes find
        it.
        """
        import llvmlite.binding as llvm

        try:
            definitions, self._arrays = define_constants(code)
        except Refused as refusal:
            raise NotCompilable(f"it reads a collection {refusal}") from None
        routines = "" if code.integer == CELL else _WIDE_DIVISION
        assembly = "\n".join([str(code.module), definitions, routines])
        if is_worth_keeping:
            made_from = f"{llvm.llvm_version_info} {_processor()} {_OPTIMISATION_LEVEL} {assembly}"
            object_file = kept_bytes(made_from, lambda: _compiled(assembly))
        else:
            object_file = _compiled(assembly)

        # This linker raises an error for a routine that is missing. MCJIT would leave a call of
        # address 0.
        library = llvm.JITLibraryBuilder().add_object_img(object_file).add_current_process()
        for name, array in self._arrays.items():
            library.import_symbol(name, job.address_of(array))
        self._library = library.export_symbol(code.function.name).link(
            _linker(), f"game{next(_library_numbers)}"
        )
        self.address: int = self._library[code.function.name]
        """Of a C function that takes the address of a job.

        It is valid for as long as this object lives.
        """
        self._function = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(self.address)

    def run(self, the_job: Words) -> int:
        """Expand the states of a job, and return the status."""
        return int(self._function(job.address_of(the_job)))


def _compiled(assembly: str) -> bytes:
    """Return the object file of a module that is written in LLVM's language."""
    import llvmlite.binding as llvm

    machine, module = _target_machine(), llvm.parse_assembly(assembly)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(
        machine, llvm.create_pipeline_tuning_options(speed_level=_OPTIMISATION_LEVEL)
    )
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


@functools.cache
def _processor() -> tuple[str, str, str]:
    """Return the triple, the name and the features of this machine's processor."""
    import llvmlite.binding as llvm

    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell them on every processor.
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


@functools.cache
def _target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu=name, features=features, opt=2, jit=True
    )


@functools.cache
def _linker() -> Any:
    import llvmlite.binding as llvm

    return llvm.create_lljit_compiler(_target_machine(), suppress_errors=True)

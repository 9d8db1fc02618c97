"""The library's messages, through mpi4py. src/ranks/transport.hpp says what each call must do."""

import ctypes
from typing import Any

import numpy as np
from mpi4py import MPI

from . import _core
from ._errors import Error


class Transport:
    def __init__(self, comm: Any) -> None:
        self.comm = comm
        self.requests: list[Any] = []
        self.sources: list[int | None] = []

    def rank(self) -> int:
        return int(self.comm.rank)

    def count(self) -> int:
        return int(self.comm.size)

    def check_running(self) -> None:
        if MPI.Is_finalized():
            raise Error("MPI is not running: this call comes after MPI_Finalize")

    def is_cuda_aware(self) -> bool:
        query = getattr(ctypes.CDLL(MPI.__file__), "MPIX_Query_cuda_support", None)
        return bool(query and query())

    def start_send(self, peer: int, tag: int, address: int, size: int) -> None:
        self.requests.append(self.comm.Isend([MPI.memory.fromaddress(address, size), MPI.BYTE], peer, tag))
        self.sources.append(None)

    def start_receive(self, peer: int, tag: int, address: int, size: int) -> None:
        self.requests.append(self.comm.Irecv([MPI.memory.fromaddress(address, size), MPI.BYTE], peer, tag))
        self.sources.append(peer)

    def test_all(self) -> bool:
        if not MPI.Request.Testall(self.requests):
            return False
        self.requests, self.sources = [], []
        return True

    def cancel_receives(self) -> list[int]:
        peers, status = [], MPI.Status()
        for request, peer in zip(self.requests, self.sources, strict=True):
            if peer is not None and request:
                request.Cancel()
                request.Wait(status)
                if status.Is_cancelled():
                    peers.append(peer)
        return peers

    def waiting_sender(self, tag: int) -> int:
        status = MPI.Status()
        return int(status.source) if self.comm.Iprobe(MPI.ANY_SOURCE, tag, status) else -1

    def receive_now(self, peer: int, tag: int) -> bytes:
        status = MPI.Status()
        self.comm.Probe(peer, MPI.ANY_TAG if tag < 0 else tag, status)
        message = bytearray(status.Get_count(MPI.BYTE))
        self.comm.Recv([message, MPI.BYTE], peer, status.tag)
        return bytes(message)

    def all_to_all(self, numbers: list[int]) -> Any:
        theirs = np.empty(len(numbers), np.int64)
        self.comm.Alltoall(np.array(numbers, np.int64), theirs)
        return theirs.tolist()

    def sums(self, numbers: list[int]) -> Any:
        total = np.array(numbers, np.int64)
        self.comm.Allreduce(MPI.IN_PLACE, total)
        return total.tolist()

    def node(self) -> int:
        neighbours = self.comm.Split_type(MPI.COMM_TYPE_SHARED, self.comm.rank)
        lowest = int(neighbours.bcast(self.comm.rank))
        neighbours.Free()
        return lowest


class Ranks:
    """The library's copy of a communicator, which is kept with the caller's."""

    key = MPI.Comm.Create_keyval()

    def __init__(self, given: Any) -> None:
        self.comm = given.Dup()
        self.core = _core.Communicator.make(Transport(self.comm))

    @classmethod
    def of(cls, comm: Any) -> "Ranks":
        comm = MPI.COMM_WORLD if comm is None else comm
        if not isinstance(comm, MPI.Comm) or comm == MPI.COMM_NULL or comm.Is_inter():
            raise Error(f"comm must be an intracommunicator of mpi4py, and is {comm!r}")
        ranks: Ranks | None = comm.Get_attr(cls.key)
        if ranks is None:
            comm.Set_attr(cls.key, ranks := cls(comm))
        return ranks


class Meeting:
    """Python's checks before a collective call. What one rank raises before the meeting, all raise."""

    def __init__(self, ranks: Ranks) -> None:
        self.comm = ranks.comm
        self.has_met = False

    def __enter__(self) -> "Meeting":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if not self.has_met:
            self.hear(None, error)

    def hear(self, own: Any, error: BaseException | None = None) -> list[Any]:
        """Gives each rank's `own`."""
        self.has_met = True
        text = None if error is None else str(error) or type(error).__name__
        texts, values = zip(*self.comm.allgather((text, own)), strict=True)
        failures = [(rank, each) for rank, each in enumerate(texts) if each is not None]
        if failures and len(set(texts)) > 1:
            raise Error("on rank {}: {}".format(*failures[0])) from error
        return list(values)

    def agree_on(self, own: str) -> None:
        for rank, each in enumerate(all_ranks := self.hear(own)):
            if each != all_ranks[0]:
                raise Error(f"rank {rank} gives {each}, and rank 0 {all_ranks[0]}; all must give the same")

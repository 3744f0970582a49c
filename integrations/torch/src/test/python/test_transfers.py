"""Sends and receives, among three ranks."""

import concurrent.futures
import contextlib
import gc
import threading
import time
import weakref
from datetime import timedelta

import jccl
import torch
import torch.distributed as dist
from ranks import DEVICE, LARGE, NEXT, PREVIOUS, RANK, SIZE, RankTest, full

# Longer than the library takes to name a deadlock.
LONG_SECONDS = 4


class Matching(RankTest):
    def test_by_tag(self):
        for count in (4, LARGE):
            first, second = full(0, count), full(0, count)
            works = [dist.isend(full(tag, count), NEXT, self.group, tag) for tag in (1, 2)]
            works += [dist.irecv(second, PREVIOUS, self.group, 2), dist.irecv(first, PREVIOUS, self.group, 1)]
            for work in works:
                work.wait()
            self.assert_all(first, 1)
            self.assert_all(second, 2)

    def test_in_order_within_a_tag(self):
        sends = [dist.isend(full(number), NEXT, self.group) for number in range(50)]
        for number in range(50):
            received = full(-1)
            dist.recv(received, PREVIOUS, self.group)
            self.assert_all(received, number)
        self.assertTrue(all(send.wait() for send in sends))

    def test_from_any_source(self):
        if RANK > 0:
            return dist.send(full(RANK), 0, self.group, 5)
        sources = set()
        for _ in range(1, SIZE):
            received = full(0)
            source = dist.recv(received, group=self.group, tag=5)
            self.assert_all(received, source)
            sources.add(source)
        self.assertEqual(sources, set(range(1, SIZE)))

    def test_a_batch_that_includes_the_rank_itself(self):
        received = torch.zeros(4, SIZE, device=DEVICE)
        receives = [dist.P2POp(dist.irecv, received[:, peer], peer, self.group) for peer in range(SIZE)]
        sends = [dist.P2POp(dist.isend, full(10 * RANK + peer), peer, self.group) for peer in range(SIZE)]
        for batch in (receives + sends, sends + receives):
            received.zero_()
            for work in dist.batch_isend_irecv(batch):
                work.wait()
            self.assertEqual(received.tolist(), [[10 * peer + RANK for peer in range(SIZE)]] * 4)

    def test_mistakes_with_the_rank_itself(self):
        receive = dist.irecv(full(0, 3), RANK, self.group)
        with self.assertRaisesRegex(jccl.CallMismatchError, "other half is missing"):
            receive.wait()
        dist.isend(full(1, 4), RANK, self.group)
        with self.assertRaisesRegex(jccl.CallMismatchError, "sends itself 4 x torch.float32, but receives 3"):
            receive.wait()

    def test_a_negative_tag_is_refused(self):
        with self.assertRaisesRegex(ValueError, "A tag must be from 0"):
            dist.isend(full(1), NEXT, self.group, -1)


class Types(RankTest):
    def test_int16_does_not_fill_uint16(self):
        self.refuse_transfer(torch.int16, torch.uint16, "int16")

    def test_uint8_does_not_fill_bool(self):
        self.refuse_transfer(torch.uint8, torch.bool, "bool")

    def test_a_collective_names_its_type_too(self):
        values = torch.empty(4, dtype=torch.uint16 if RANK else torch.int16, device=DEVICE)
        with self.assertRaisesRegex(jccl.CallMismatchError, "uint16"):
            dist.all_gather_into_tensor(values.new_empty(4 * SIZE), values, self.group)

    def refuse_transfer(self, sent, wanted, name):
        if RANK == 0:
            # The sender may learn of it in the call, in closing, or not at all.
            with contextlib.suppress(jccl.CallMismatchError):
                dist.send(full(2, dtype=sent), 1, self.group)
        elif RANK == 1:
            with self.assertRaisesRegex(jccl.CallMismatchError, name):
                dist.recv(torch.empty(4, dtype=wanted, device=DEVICE), 0, self.group)
        dist.barrier()
        with contextlib.suppress(jccl.CallMismatchError):
            self.leave()


class Progress(RankTest):
    def test_a_standing_receive_holds_up_neither_a_collective_nor_closing(self):
        standing, values = dist.irecv(full(0), group=self.group), full(1)
        dist.all_reduce(values, group=self.group)
        self.assert_all(values, SIZE)
        with self.assertRaisesRegex(jccl.CommTimeoutError, "It goes on"):
            standing.wait(timedelta(milliseconds=10))
        dist.barrier()
        self.leave()
        self.assertFalse(standing.is_success())

    def test_without_a_wait(self):
        received = torch.zeros(8, device=DEVICE)[::2]
        receive = dist.irecv(received, PREVIOUS, self.group)
        future = dist.isend(full(RANK), NEXT, self.group).get_future()
        while not receive.is_completed():
            time.sleep(0.001)
        self.assert_all(received, PREVIOUS)
        self.assert_all(future.wait()[0], RANK)

    def test_a_backward_pass_does_not_wait_for_a_future_on_the_cpu(self):
        values, futures = torch.ones(4), []

        def hook(_):
            futures.append(dist.all_reduce(values, group=self.group, async_op=True).get_future())

        if RANK == 0:
            leaf = full(1).requires_grad_()
            leaf.register_hook(hook)
            leaf.sum().backward()
        dist.barrier()
        if RANK > 0:
            hook(None)
        self.assert_all(futures[0].wait()[0], SIZE)

    def test_a_dropped_send_arrives_and_is_then_let_go(self):
        values = full(RANK, LARGE)
        sent = weakref.ref(values)
        dist.isend(values, NEXT, self.group)
        del values
        gc.collect()
        received = full(-1, LARGE)
        dist.recv(received, PREVIOUS, self.group)
        self.assert_all(received, PREVIOUS)
        for _ in range(3):
            dist.barrier(self.group)
            for work in (dist.irecv(full(0), PREVIOUS, self.group), dist.isend(full(0), NEXT, self.group)):
                work.wait()
        self.assertIsNone(sent())

    def test_transfers_make_no_more_jobs_or_threads(self):
        before = threading.active_count()
        for work in (dist.irecv(torch.ones(1), PREVIOUS, self.group), dist.isend(torch.ones(1), NEXT, self.group)):
            work.wait()
        self.assertLessEqual(threading.active_count(), before)


class Stalls(RankTest):
    def test_a_receive_from_a_rank_that_has_left(self):
        if RANK == 1:
            self.leave()
        dist.barrier()
        if RANK == 0:
            start = time.monotonic()
            with self.assertRaisesRegex(jccl.RankFailedError, "[Rr]ank 1"):
                dist.recv(full(0), 1, self.group)
            self.assertLess(time.monotonic() - start, 2)

    def test_a_cycle_of_receives_is_named(self):
        with self.assertRaisesRegex(jccl.CallMismatchError, "(?i)deadlock"):
            dist.recv(full(0), PREVIOUS, self.group)

    def test_a_deadlock_with_an_asynchronous_collective_is_named_in_spite_of_idle_threads(self):
        done = threading.Event()
        self.addCleanup(done.set)
        threading.Thread(target=done.wait, daemon=True).start()
        # On a GPU, this makes a call from autograd's thread.
        leaf = full(1).requires_grad_()
        leaf.register_hook(lambda _: dist.barrier(self.group))
        leaf.sum().backward()
        with self.assertRaisesRegex(jccl.CallMismatchError, "(?i)deadlock"):
            if RANK == 0:
                dist.recv(torch.ones(1), 1, self.group)
            else:
                dist.all_reduce(torch.ones(1), group=self.group, async_op=True).wait()

    def test_a_daemon_that_has_made_a_call_could_make_another(self):
        self.end_a_cycle_late(daemon=True)

    def test_any_other_thread_could_make_its_first_call(self):
        self.end_a_cycle_late(daemon=False)

    def end_a_cycle_late(self, daemon):
        def send():
            if daemon:
                dist.irecv(torch.ones(1), 2, self.group)
            time.sleep(LONG_SECONDS)
            dist.send(torch.ones(1), 1, self.group)

        thread, values = threading.Thread(target=send, daemon=daemon), torch.ones(1)
        if RANK == 0:
            thread.start()
            self.addCleanup(thread.join)
        elif RANK == 1:
            dist.recv(torch.ones(1), 0, self.group)
        dist.all_reduce(values, group=self.group, async_op=True).wait()
        self.assert_all(values, SIZE)

    def test_a_receive_has_the_groups_timeout_with_other_threads_about(self):
        impatient = dist.new_group(timeout=timedelta(seconds=3))
        if RANK == 0:
            idle = threading.Timer(60, print)
            idle.start()
            self.addCleanup(idle.cancel)
            with self.assertRaisesRegex(jccl.CommTimeoutError, "[Rr]ank 1"):
                dist.recv(full(0), 1, impatient)

    def test_what_another_thread_will_end_is_no_deadlock(self):
        """Rank 0 has three calls stand while it computes, and each peer waits in a receive from it meanwhile."""
        second = dist.new_group([0, 2])
        if RANK == 0:
            with concurrent.futures.ThreadPoolExecutor() as threads:
                listener = threads.submit(dist.recv, torch.ones(1), 1, self.group)
                blocking = threads.submit(dist.all_reduce, torch.ones(1), group=second)
                work = dist.all_reduce(torch.ones(1), group=self.group, async_op=True)
                time.sleep(LONG_SECONDS)
                dist.send(torch.ones(1), 1, self.group)
                dist.send(torch.ones(1), 2, second)
                listener.result(), blocking.result(), work.wait()
            return
        dist.recv(torch.ones(1), 0, self.group if RANK == 1 else second)
        if RANK == 1:
            dist.send(torch.ones(1), 0, self.group)
        else:
            dist.all_reduce(torch.ones(1), group=second)
        dist.all_reduce(torch.ones(1), group=self.group)

"""Whole jobs, each of which must end as one process does that trains on all the ranks' data."""

import copy
import os
import unittest

import torch
import torch.distributed as dist
from ranks import DEVICE, RANK, SIZE, RankTest
from torch import nn
from torch.distributed import checkpoint
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_model_state_dict, set_model_state_dict
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel
from torch.profiler import profile
from torch.testing import assert_close

STEPS, WORDS, WIDTH = 4, 30, 12
needs_cuda = unittest.skipIf(DEVICE != "cuda", "It needs a GPU.")


def transformer(seed=0, sparse=False):
    torch.manual_seed(seed)
    blocks = [nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, dropout=0, batch_first=True) for _ in range(2)]
    return nn.Sequential(nn.Embedding(WORDS, WIDTH, sparse=sparse), *blocks, nn.Linear(WIDTH, WORDS)).to(DEVICE)


class Bigram(nn.Module):
    """Under DistributedDataParallel, Dynamo compiles only a forward method that is not PyTorch's own."""

    def __init__(self):
        super().__init__()
        self.embedding, self.output = nn.Embedding(WORDS, WIDTH), nn.Linear(WIDTH, WORDS)

    def forward(self, words):
        return self.output(self.embedding(words).tanh())


def sharded(model, group):
    mesh = DeviceMesh.from_group(group, DEVICE)
    for module in (*model, model):
        fully_shard(module, mesh=mesh)
    return model


def losses(model, group=None):
    """Trains, and returns each step's loss over all the data. In a group, each rank takes its own share."""
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    texts = torch.randint(WORDS, (STEPS, SIZE, 2, 5), generator=torch.Generator().manual_seed(1)).to(DEVICE)
    each_step = []
    for text in texts:
        words = text[RANK] if group else text.flatten(0, 1)
        loss = nn.functional.cross_entropy(model(words).flatten(0, 1), (words.flatten() + 1) % WORDS)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        each_step.append(loss.detach())
    result = torch.stack(each_step)
    if group:
        dist.all_reduce(result, dist.ReduceOp.AVG, group)
    return result


def full_state(model):
    return {name: each.full_tensor() for name, each in model.state_dict().items()}


class DataParallel(RankTest):
    def test_ddp(self):
        assert_close(losses(self.ddp(transformer(RANK)), self.group), losses(transformer()))

    def test_ddp_with_a_sparse_embedding(self):
        model, alone = transformer(sparse=True), transformer(sparse=True)
        assert_close(losses(self.ddp(model), self.group), losses(alone))
        self.assertTrue(model[0].weight.grad.is_sparse)
        assert_close(model[0].weight, alone[0].weight)

    def test_ddp_with_a_hook_in_cpp(self):
        model = self.ddp(transformer())
        model._register_builtin_comm_hook(dist.BuiltinCommHookType.FP16_COMPRESS)
        assert_close(losses(model, self.group), losses(transformer()), rtol=1e-3, atol=0)

    def test_compiled_ddp(self):
        torch.manual_seed(0)
        alone = Bigram().to(DEVICE)
        model = torch.compile(self.ddp(copy.deepcopy(alone)), backend=os.environ.get("TEST_COMPILER", "aot_eager"))
        assert_close(losses(model, self.group), losses(alone))
        self.assertGreater(torch._dynamo.utils.counters["stats"]["unique_graphs"], 0)

    def test_fsdp2(self):
        assert_close(losses(sharded(transformer(), self.group), self.group), losses(transformer()))

    @needs_cuda
    def test_the_losses_are_those_of_nccl(self):
        # NCCL refuses ranks that share a GPU, unless each claims a host of its own.
        os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
        nccl = dist.new_group(backend="nccl")
        for spread in (lambda model, group: DistributedDataParallel(model, process_group=group), sharded):
            ours, theirs = (losses(spread(transformer(), group), group) for group in (self.group, nccl))
            assert_close(ours, theirs)
        dist.destroy_process_group(nccl)

    @needs_cuda
    def test_the_profiler_shows_reductions_beside_the_backward_pass(self):
        layers = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(8))).cuda()
        model, batch = self.ddp(layers, bucket_cap_mb=8), torch.randn(8192, 2048, device="cuda")
        for _ in range(3):
            model(batch).sum().backward()
        loss = model(batch).sum()
        torch.cuda.synchronize()
        with profile() as profiler:
            loss.backward()
            torch.cuda.synchronize()
        self.assertGreater(sum(each.name == "jccl:all_reduce" for each in profiler.events()), 1)
        on_gpu = [each for each in profiler.events() if each.device_type.name == "CUDA" and not each.is_user_annotation]
        products = [each for each in on_gpu if "gemm" in each.name.lower()]
        aside = [each for each in on_gpu if each.device_resource_id != products[0].device_resource_id]
        # When ranks that share a GPU arrive together, rank 0's kernel reduces for all, and the others launch none.
        if RANK == 0:
            last_product = max(each.time_range.start for each in products)
            self.assertLess(min(each.time_range.start for each in aside), last_product)

    def ddp(self, model, **options):
        return DistributedDataParallel(model, process_group=self.group, **options)


class ModelParallel(RankTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        self.batch = torch.randn(2 * SIZE, WIDTH).to(DEVICE)

    def test_tensor_parallelism(self):
        alone = nn.Sequential(nn.Linear(WIDTH, 4 * SIZE), nn.Tanh(), nn.Linear(4 * SIZE, 2)).to(DEVICE)
        plan = {"0": ColwiseParallel(), "2": RowwiseParallel()}
        model = parallelize_module(copy.deepcopy(alone), DeviceMesh.from_group(self.group, DEVICE), plan)
        for each in (model, alone):
            each(self.batch).square().sum().backward()
        assert_close(model[0].weight.grad.full_tensor(), alone[0].weight.grad)

    def test_a_pipeline(self):
        alone = nn.Sequential(*(nn.Linear(WIDTH, WIDTH) for _ in range(SIZE))).to(DEVICE)
        layer = copy.deepcopy(alone[RANK])
        stage = PipelineStage(layer, RANK, SIZE, torch.device(DEVICE), group=self.group)
        schedule = ScheduleGPipe(stage, SIZE, nn.MSELoss())
        schedule.step(*[self.batch] * (RANK == 0), target=self.batch)
        nn.MSELoss()(alone(self.batch), self.batch).backward()
        assert_close(layer.weight.grad, alone[RANK].weight.grad)


class Checkpoints(RankTest):
    """PyTorch's functions use the default group."""

    def test_a_broadcast_from_rank_0(self):
        model, state = sharded(transformer(seed=5), dist.group.WORLD), transformer().state_dict()
        options = StateDictOptions(full_state_dict=True, broadcast_from_rank0=True)
        set_model_state_dict(model, dict(state) if RANK == 0 else {}, options=options)
        assert_close(full_state(model), dict(state))

    def test_async_save(self):
        saved, loaded = (sharded(transformer(seed), dist.group.WORLD) for seed in (0, 5))
        folder = f"checkpoint-{os.getppid()}"
        checkpoint.async_save(get_model_state_dict(saved), checkpoint_id=folder).result()
        checkpoint.load(get_model_state_dict(loaded), checkpoint_id=folder)
        assert_close(full_state(loaded), dict(transformer().state_dict()))

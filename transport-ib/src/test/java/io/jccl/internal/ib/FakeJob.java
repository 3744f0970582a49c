package io.jccl.internal.ib;

import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.TopologyFile;
import io.jccl.internal.transport.InternalJob;
import io.jccl.schedule.Topology;
import io.jccl.spi.Credentials;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Exchanger;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** One of two ranks, each on a host of its own. */
record FakeJob(int rank, Exchanger<byte[]> exchanger, Variables variables) implements InternalJob {
    /** Returns rank 0, with variables written as {@code NAME=value}. */
    static FakeJob with(String... variables) {
        Map<String, String> environment = new HashMap<>();
        for (String variable : variables) {
            String[] parts = variable.split("=", 2);
            environment.put(parts[0], parts[1]);
        }
        return new FakeJob(0, new Exchanger<>(), Variables.of(environment));
    }

    static IbSettings settings(String... variables) {
        return IbSettings.read(with(variables)::setting);
    }

    FakeJob peer() {
        return new FakeJob(1 - rank, exchanger, variables);
    }

    @Override
    public Optional<Machine> topologyFile() {
        return variables.read(Variable.TOPO_FILE, TopologyFile::read);
    }

    @Override
    public Topology topology() {
        return Topology.of(List.of("one", "other"));
    }

    @Override
    public InetAddress address() {
        return InetAddress.getLoopbackAddress();
    }

    @Override
    public Credentials credentials() {
        return Credentials.of("fake");
    }

    @Override
    public Duration timeout() {
        return Duration.ofMinutes(1);
    }

    @Override
    public boolean isVerbose() {
        return false;
    }

    @Override
    public <T> Optional<T> setting(String name, Function<String, T> parser) {
        return variables.read(name, parser);
    }

    @Override
    public List<byte[]> allGather(byte[] mine) {
        try {
            byte[] theirs = exchanger.exchange(mine, 1, TimeUnit.MINUTES);
            return rank == 0 ? List.of(mine, theirs) : List.of(theirs, mine);
        } catch (InterruptedException | TimeoutException e) {
            throw new AssertionError(e);
        }
    }
}

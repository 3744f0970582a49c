package io.jccl.internal.ib;

import io.jccl.internal.ib.RailPairing.Rail;
import io.jccl.internal.ib.verbs.ConnectionManager;
import io.jccl.internal.ib.verbs.Fault;
import io.jccl.internal.ib.verbs.LinkLayer;
import io.jccl.internal.ib.verbs.MemoryRegion;
import io.jccl.internal.ib.verbs.QpRoute;
import io.jccl.internal.ib.verbs.QueuePair;
import io.jccl.internal.ib.verbs.VerbsException;
import io.jccl.internal.util.Units;
import io.jccl.internal.util.Wire;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;

/**
 * Connects one link's queue pairs. Both ranks run it on the side channel's thread. They create their queue pairs,
 * connect them and test them with a transfer, and exchange the outcome after each of these steps.
 */
final class QpConnector {
    private static final int PACKET_NUMBER_MASK = (1 << 24) - 1;

    /** About as long as NCCL tries by default. */
    private static final Duration LONGEST_RETRIES = Duration.ofMinutes(1);

    /**
     * What a rank tells its peer about one queue pair.
     *
     * @param listeningPort the port of its rdma_cm listener, or 0
     */
    private record End(int pairNumber, long memoryAddress, int remoteKey, int listeningPort, long nonce) {
        void write(DataOutputStream out) throws IOException {
            out.writeInt(pairNumber);
            out.writeLong(memoryAddress);
            out.writeInt(remoteKey);
            out.writeInt(listeningPort);
            out.writeLong(nonce);
        }

        static End read(DataInputStream in) throws IOException {
            return new End(in.readInt(), in.readLong(), in.readInt(), in.readInt(), in.readLong());
        }
    }

    /** How a step went: its problem, or else what the peer must know. */
    private record Outcome(String problem, List<End> ends) {
        void write(DataOutputStream out) throws IOException {
            Wire.writeText(problem, out);
            Wire.writeList(ends, End::write, out);
        }

        static Outcome read(DataInputStream in) throws IOException {
            return new Outcome(in.readUTF(), Wire.readList(End::read, in));
        }
    }

    private interface Step {
        void runOn(int qp) throws VerbsException, InterruptedException;
    }

    private final IbContext context;
    private final int peer;
    private final LinkMemory memory;
    private final SideChannel side;
    private final List<Rail> rails;
    private final boolean dials;
    private final SecureRandom random = new SecureRandom();
    private final Deque<Runnable> releases = new ArrayDeque<>();
    private final List<MemoryRegion> regions = new ArrayList<>();
    private final List<QueuePair> pairs = new ArrayList<>();
    private final List<ConnectionManager> managers = new ArrayList<>();
    private final List<End> ownEnds = new ArrayList<>();
    private final List<QpEndpoint> qps = new ArrayList<>();

    QpConnector(IbContext context, int peer, LinkMemory memory, SideChannel side) {
        this.context = context;
        this.peer = peer;
        this.memory = memory;
        this.side = side;
        rails = context.railsTo(peer);
        dials = context.rank() < peer;
    }

    IbConnection run() throws IOException, InterruptedException {
        try {
            List<End> peerEnds = together("set up", this::prepare);
            together("connect", qp -> connect(qp, peerEnds.get(qp)));
            together("transfer over", this::test);
            return new IbConnection(qps, releases);
        } catch (IOException | InterruptedException | RuntimeException e) {
            releases.forEach(Runnable::run);
            throw e;
        }
    }

    private List<End> together(String verb, Step step) throws IOException, InterruptedException {
        String problem = "";
        for (int qp = 0; qp < memory.qps() && problem.isEmpty(); qp++) {
            try {
                step.runOn(qp);
            } catch (VerbsException e) {
                problem = "rank %d cannot %s %s: %s"
                        .formatted(
                                context.rank(),
                                verb,
                                rail(qp),
                                context.memlock().explain(e, context.bytesToLockFor(peer)));
            }
        }
        side.send(Wire.encode(new Outcome(problem, ownEnds), Outcome::write));
        // It reads even after a problem: closing with unread bytes resets TCP, and the peer might lose the reason.
        Outcome theirs = Wire.decode(side.receive(), Outcome::read);
        if (!problem.isEmpty() || !theirs.problem.isEmpty()) {
            // If both have a problem, the dialler's is the likelier cause.
            boolean own = dials ? !problem.isEmpty() : theirs.problem.isEmpty();
            throw new IOException(own ? problem : theirs.problem);
        }
        return theirs.ends;
    }

    private void prepare(int qp) throws VerbsException {
        IbPort port = context.portOf(rail(qp));
        if (qp < rails.size()) {
            regions.add(
                    port.adapter().register(memory.address(0), memory.segment().byteSize()));
            releases.push(regions.getLast().deregistration());
        }
        QueuePair pair = port.adapter()
                .createQueuePair(
                        port.number(),
                        context.settings().partitionIndex(),
                        LinkMemory.SEND_DEPTH,
                        LinkMemory.receives(qp),
                        driverTimeout());
        pairs.add(pair);
        releases.push(pair::close);
        int listeningPort = 0;
        if (port.info().layer() == LinkLayer.IWARP) {
            ConnectionManager manager = new ConnectionManager(context.job().timeout());
            managers.add(manager);
            releases.push(manager::close);
            listeningPort = dials ? 0 : manager.listen(port.info().gid().address());
        }
        ownEnds.add(
                new End(pair.number(), memory.address(0), region(qp).remoteKey(), listeningPort, random.nextLong()));
    }

    private void connect(int index, End theirs) throws VerbsException, InterruptedException {
        Rail rail = rail(index);
        IbPort port = context.portOf(rail);
        QueuePair pair = pairs.get(index);
        QpEndpoint qp = new QpEndpoint(
                index,
                index % rails.size(),
                rail,
                port,
                pair,
                memory,
                region(index).localKey(),
                theirs.memoryAddress,
                theirs.remoteKey);
        qps.add(qp);
        for (int cell = 0; cell < LinkMemory.receives(index); cell++) {
            qp.postReceive(cell);
        }
        long secret = ownEnds.get(index).nonce ^ theirs.nonce;
        if (managers.isEmpty()) {
            pair.connect(
                    route(rail, port.number(), context.settings()),
                    theirs.pairNumber,
                    (int) secret & PACKET_NUMBER_MASK);
        } else if (dials) {
            managers.get(index)
                    .connect(
                            pair,
                            rail.local().gid().address(),
                            rail.remote().gid().address(),
                            theirs.listeningPort,
                            secret);
        } else {
            // Before its request is accepted, the dialler writes to the side channel only to report a failure.
            managers.get(index).accept(pair, secret, side::hasInput);
        }
    }

    /** The dialler does an RDMA read. That also meets iWARP's rule that the dialler sends the first message. */
    private void test(int index) throws VerbsException, InterruptedException {
        QpEndpoint qp = qps.get(index);
        Duration timeout = context.job().timeout();
        long start = System.nanoTime();
        while (dials && !qp.tryFence()) {
            Fault fault = qp.pair.fault();
            if (fault != null) {
                throw new VerbsException(fault.description());
            }
            if (System.nanoTime() - start > timeout.toNanos()) {
                throw new VerbsException("nothing came back within " + Units.duration(timeout));
            }
            Thread.sleep(Duration.ofNanos(100_000));
        }
    }

    static QpRoute route(Rail rail, int port, IbSettings settings) {
        PortInfo local = rail.local();
        PortInfo remote = rail.remote();
        return new QpRoute(
                port,
                Math.min(local.mtuBytes(), remote.mtuBytes()),
                remote.lid(),
                local.layer() == LinkLayer.ROCE || local.needsGlobalRoute() || remote.needsGlobalRoute(),
                local.gid().index(),
                remote.gid(),
                settings.serviceLevel(),
                settings.trafficClass(),
                settings.timeoutExponent(),
                settings.retries());
    }

    /** This is shorter than the test at start-up waits, so that the driver's own error is the one reported. */
    private Duration driverTimeout() {
        return Collections.min(List.of(LONGEST_RETRIES, context.job().timeout().dividedBy(4)));
    }

    private Rail rail(int qp) {
        return rails.get(qp % rails.size());
    }

    private MemoryRegion region(int qp) {
        return regions.get(qp % rails.size());
    }
}

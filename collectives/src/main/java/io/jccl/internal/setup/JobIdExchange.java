package io.jccl.internal.setup;

import io.jccl.CommTimeoutException;
import io.jccl.SetupException;
import io.jccl.internal.config.RankAndSize;
import io.jccl.internal.net.PortReservation;
import io.jccl.internal.net.Secrets;
import io.jccl.internal.util.Deadline;
import io.jccl.internal.util.Units;
import io.jccl.spi.Credentials;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.function.Function;

/**
 * A rendezvous at a port that nobody knows beforehand. Rank 0 takes a free port and publishes it as a {@link JobId}. An
 * id may be left from an earlier attempt of the same job, so the others accept it only once something listens there.
 */
final class JobIdExchange {
    private static final int PROBE_MILLIS = 3000;

    private JobIdExchange() {}

    /**
     * Publishes the job id on rank 0, and waits for it on the other ranks.
     *
     * @param host the name of rank 0's host
     * @param secret derives the job's secret from the one in the id
     */
    static RendezvousPoint meet(
            JobIdStore store, String host, Function<String, Credentials> secret, RankAndSize self, Settings settings) {
        try {
            if (self.rank() != 0) {
                JobId job = await(store, new Deadline(settings.timeout()));
                return new RendezvousPoint(job.rendezvous(), secret.apply(job.secret()), false, () -> {});
            }
            PortReservation port = new PortReservation(settings.ports());
            JobId job = new JobId(InetSocketAddress.createUnresolved(host, port.port()), Secrets.generate());
            try {
                store.post(job.encode());
            } catch (IOException e) {
                port.close();
                throw e;
            }
            return new RendezvousPoint(
                    job.rendezvous(), secret.apply(job.secret()), true, () -> unpublish(store, port));
        } catch (IOException e) {
            throw new SetupException(
                    "The ranks cannot meet through " + store + ": " + e + ". Set JCCL_RENDEZVOUS to rank 0's host and"
                            + " a free port.",
                    e);
        }
    }

    private static JobId await(JobIdStore store, Deadline deadline) throws IOException {
        String obstacle;
        do {
            String jobId = store.read();
            obstacle = "rank 0 left no address in " + store;
            if (!jobId.isEmpty()) {
                JobId job = JobId.decode(jobId);
                if (listens(job.rendezvous())) {
                    return job;
                }
                obstacle = job + " did not answer";
            }
        } while (deadline.backOff());
        throw new CommTimeoutException("Start-up timed out: " + obstacle + " within "
                + Units.duration(deadline.timeout()) + ". Check that rank 0 was started, or set JCCL_RENDEZVOUS.");
    }

    private static boolean listens(InetSocketAddress server) {
        try {
            return Arrays.stream(InetAddress.getAllByName(server.getHostString()))
                    .anyMatch(address -> listens(address, server.getPort()));
        } catch (UnknownHostException e) {
            return false;
        }
    }

    private static boolean listens(InetAddress address, int port) {
        try (Socket probe = new Socket()) {
            probe.connect(new InetSocketAddress(address, port), PROBE_MILLIS);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private static void unpublish(JobIdStore store, PortReservation port) {
        try (port) {
            store.post("");
        } catch (IOException e) {
            // An id that stays behind misleads nobody, as nothing listens at its port.
        }
    }
}

package io.jccl.internal.control;

import io.jccl.CommTimeoutException;
import io.jccl.internal.Addresses;
import io.jccl.internal.Words;
import io.jccl.internal.control.message.Card;
import io.jccl.internal.control.message.Message.Join;
import io.jccl.internal.control.net.Network;
import io.jccl.internal.control.net.Port;
import io.jccl.internal.control.rendezvous.Introduction;
import io.jccl.internal.control.rendezvous.LocalHost;
import io.jccl.spi.Credentials;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The two ways to a control plane: founding a job with its other ranks, and entering one that runs. */
public final class Entrance {
    /** A sponsor may have gone since the invitation was written, so a newcomer keeps trying them in turn. */
    private static final Duration TIME_FOR_EACH_SPONSOR = Duration.ofMillis(200);

    private Entrance() {}

    /** Returns when all ranks have been introduced. */
    public static ControlPlane found(
            Introduction introduction, int rank, int size, Credentials secret, Listening listening) {
        Network network = null;
        try (introduction) {
            network = new Network("jccl-control");
            InetAddress address = listening.advertised().orElse(introduction.begin(network));
            Port port = network.listen(Addresses.toBind(address), listening.ports());
            List<Card> cards = introduction.exchange(new Join(rank, size, cardAt(address, port)));
            // The first card's id is new for each job, so that jobs with the same secret cannot reach each other.
            Node node = new Node(
                    network,
                    port,
                    cards.get(rank),
                    secret.token("job " + cards.getFirst().id()));
            network.execute(() -> node.enter(0, cards));
            return await(node, node.open());
        } catch (RuntimeException | Error e) {
            if (network != null) {
                network.close();
            }
            throw e;
        }
    }

    /** Returns when the job has grown by this rank. */
    public static ControlPlane enter(Invitation invitation, Listening listening, Duration timeout) {
        InetAddress address = listening.advertised().orElseGet(invitation::localAddress);
        Network network = new Network("jccl-control");
        Node node;
        try {
            Port port = network.listen(Addresses.toBind(address), listening.ports());
            node = new Node(network, port, cardAt(address, port), invitation.key());
        } catch (RuntimeException e) {
            network.close();
            throw e;
        }
        CompletableFuture<ControlPlane> admitted = node.open();
        network.execute(() -> apply(node, invitation.sponsors(), 0, admitted));
        network.schedule(
                timeout,
                () -> admitted.completeExceptionally(new CommTimeoutException("The job did not admit this rank in "
                        + Words.duration(timeout) + ". Check that it still runs, and that its ranks call grow().")));
        return await(node, admitted);
    }

    private static void apply(Node node, List<Card> sponsors, int attempt, CompletableFuture<ControlPlane> admitted) {
        if (!admitted.isDone()) {
            node.apply(sponsors.get(attempt));
            node.network()
                    .schedule(
                            TIME_FOR_EACH_SPONSOR,
                            () -> apply(node, sponsors, (attempt + 1) % sponsors.size(), admitted));
        }
    }

    private static ControlPlane await(Node node, CompletableFuture<ControlPlane> entered) {
        try {
            return Deadline.outcomeOf(entered);
        } catch (RuntimeException e) {
            node.close();
            throw e;
        }
    }

    private static Card cardAt(InetAddress address, Port port) {
        return new Card(
                new SecureRandom().nextLong(),
                new InetSocketAddress(address, port.address().getPort()),
                LocalHost.name(),
                ProcessHandle.current().pid());
    }
}

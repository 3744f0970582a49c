package io.jccl.internal.cli.launch;

import io.jccl.internal.cli.launch.OutputSink.Channel;
import io.jccl.internal.cli.launch.OutputSink.Writer;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The launcher's view of one host and its agent. The thread that reads from the agent owns its state. */
final class RemoteHost {
    private record RankChannel(int rank, Channel channel) {}

    /** It fails with a {@link LaunchException} if the host cannot start ranks. */
    final CompletableFuture<AgentMessage.Ready> ready = new CompletableFuture<>();

    /** It completes when no rank is known to run on the host any more. */
    final CompletableFuture<Void> ended = new CompletableFuture<>();

    final Login login;
    private final List<Integer> ranks;
    private final Console console;
    private final Consumer<LaunchEvent> events;
    private final Process shell;
    private final AgentChannel agent;
    private final Set<Integer> running;
    private final Map<RankChannel, Writer> writers = new HashMap<>();

    RemoteHost(Login login, List<Integer> ranks, Console console, Consumer<LaunchEvent> events) throws IOException {
        this.login = login;
        this.ranks = ranks;
        this.console = console;
        this.events = events;
        this.running = new TreeSet<>(ranks);
        this.shell = new ProcessBuilder(login.command()).start();
        this.agent = new AgentChannel(shell.getInputStream(), shell.getOutputStream());
    }

    void connect(OutputThreads threads) {
        threads.start(shell.getErrorStream(), new Relay(console.newWriter(name()), Channel.ERRORS));
        threads.start(this::listen);
    }

    String name() {
        return login.host().name();
    }

    /** Sends on another thread, so that an unresponsive host does not delay the others. */
    void start(Program program, NewJob job) {
        Thread.ofVirtual().start(() -> agent.send(new AgentMessage.Start(program, job, ranks)));
    }

    void closeOutput() {
        agent.closeOutput();
        if (!ready.isDone()) {
            disconnect();
        }
    }

    void disconnect() {
        shell.toHandle().destroy();
    }

    private void listen() {
        agent.sendText(login.script(System.getenv()));
        Writer otherLines = console.newWriter(name());
        AgentMessage message;
        while ((message = agent.receive(text -> write(otherLines, (text + "\n").getBytes(Charset.defaultCharset()))))
                != null) {
            handle(message);
        }
        ready.completeExceptionally(new LaunchException("Cannot start on " + name() + ". Check that \"ssh " + name()
                + "\" logs in without a prompt, and that this folder and the jccl script have the same paths there."));
        if (!running.isEmpty()) {
            events.accept(new LaunchEvent.LostHost(name(), List.copyOf(running)));
        }
        ended.complete(null);
    }

    private void handle(AgentMessage message) {
        switch (message) {
            case AgentMessage.Ready answer when answer.build().equals(Agent.build()) -> ready.complete(answer);
            case AgentMessage.Ready _ ->
                failStart("It has other sources of JCCL than this host. Copy this JCCL there.");
            case AgentMessage.CannotStart(String reason) -> failStart(reason);
            case AgentMessage.Output(int rank, Channel channel, String bytes) ->
                write(
                        writers.computeIfAbsent(new RankChannel(rank, channel), _ -> console.newWriter(rank, channel)),
                        Base64.getDecoder().decode(bytes));
            case AgentMessage.Exit(int rank, long pid, int status) -> {
                running.remove(rank);
                events.accept(new LaunchEvent.Exit(rank, name(), pid, status));
                if (running.isEmpty()) {
                    ended.complete(null);
                }
            }
            case AgentMessage.InputWanted _ ->
                Thread.ofPlatform()
                        .daemon()
                        .start(() -> agent.send(
                                new AgentMessage.Input(Base64.getEncoder().encodeToString(StandardInput.readSome()))));
            case AgentMessage.Heartbeat _ -> {}
            case AgentMessage.Start _, AgentMessage.Input _ -> failStart("Its shell echoes its input.");
        }
    }

    private void failStart(String reason) {
        String message = "On " + name() + ": " + reason;
        ready.completeExceptionally(new LaunchException(message));
        events.accept(new LaunchEvent.StartFailure(message));
    }

    private void write(Writer writer, byte[] text) {
        try {
            writer.write(text, text.length);
        } catch (IOException e) {
            events.accept(new LaunchEvent.ClosedConsole());
        }
    }
}

package io.jccl.internal.cli.launch;

import io.jccl.internal.cli.hosts.Host;
import io.jccl.internal.topology.SystemFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Builds the ssh command that starts a host's agent. The remote command is only {@code sh}, and the script is its
 * input. So nothing shows in a process list, and nothing depends on the quoting rules of the user's login shell.
 */
record Login(Host host) {
    private static final List<String> SSH = List.of(
            "ssh",
            "-T",
            "-oBatchMode=yes",
            "-oConnectTimeout=30",
            "-oServerAliveInterval=15",
            "-oServerAliveCountMax=8");

    /** Ctrl-C reaches all of the terminal's processes, but ssh must live on until the ranks have stopped. */
    private static final List<String> IGNORING_SIGINT = List.of("/bin/sh", "-c", "trap '' INT; exec \"$@\"", "jccl");

    /** Matches the variables to forward: all settings, except those that differ between ranks or hosts. */
    private static final Pattern FORWARDED =
            Pattern.compile("[JN]CCL_(?!(?:RANK|WORLD_SIZE|RENDEZVOUS|SECRET|HOSTID|SOCKET_ADDR)$)\\w+");

    /** Returns whether the host is this one, and needs no ssh. */
    boolean isLocal() {
        return host.user().isEmpty()
                && host.sshPort() == 0
                && List.of("localhost", NewJob.LOOPBACK, "::1", ownHostName()).contains(host.name());
    }

    List<String> command() {
        List<String> command = new ArrayList<>(IGNORING_SIGINT);
        if (!isLocal()) {
            command.addAll(SSH);
            if (!host.user().isEmpty()) {
                command.addAll(List.of("-l", host.user()));
            }
            if (host.sshPort() != 0) {
                command.addAll(List.of("-p", Integer.toString(host.sshPort())));
            }
            command.add(host.name());
        }
        command.add("sh");
        return command;
    }

    /** Returns the script. The braces make the shell read all of it before the agent takes over its input. */
    String script(Map<String, String> environment) {
        String exports = environment.entrySet().stream()
                .filter(variable -> FORWARDED.matcher(variable.getKey()).matches())
                .map(variable -> "export " + variable.getKey() + "=" + quote(variable.getValue()))
                .collect(Collectors.joining("\n"));
        return """
                {
                cd %s || exit
                %s
                %s
                }""".formatted(quote(Path.of("").toAbsolutePath().toString()), exports, startOfAgent());
    }

    static String ownHostName() {
        String name = SystemFiles.text(Path.of("/proc/sys/kernel/hostname"));
        return name.isEmpty() ? "localhost" : name;
    }

    /** A remote host runs the {@code jccl} script, with this JDK and cached build if it has the same paths. */
    private String startOfAgent() {
        String script = System.getProperty("jccl.script");
        if (script == null || isLocal()) {
            return "exec %s -XX:TieredStopAtLevel=1 -XX:+UseSerialGC %s %s -cp %s %s"
                    .formatted(
                            quote(JavaCommand.java()),
                            quote("-Djccl.build=" + Agent.build()),
                            quote("-Djccl.libraryClassPath=" + JavaCommand.libraryClassPath()),
                            quote(JavaCommand.ownClassPath()),
                            Agent.class.getName());
        }
        String jdk = quote(System.getProperty("java.home"));
        String cache = quote(System.getenv().getOrDefault("XDG_CACHE_HOME", ""));
        return """
                [ -d %s ] && export JAVA_HOME=%s
                [ -w %s/jccl/builds/%s ] && export XDG_CACHE_HOME=%s
                exec %s --agent""".formatted(jdk, jdk, cache, quote(Agent.build()), cache, quote(script));
    }

    private static String quote(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }
}

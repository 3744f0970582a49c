package io.jccl.internal.ib.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Has the C compiler check each offset, size and constant against the installed headers. */
@Tag("rdma")
class LayoutTest {
    private static final List<String> HEADERS = List.of(
            "errno.h", "fcntl.h", "poll.h", "stddef.h", "netinet/in.h", "infiniband/verbs.h", "rdma/rdma_cma.h");

    @Test
    void everyStructIsLaidOutAsTheHeadersSay() throws Exception {
        List<String> claims = new ArrayList<>();
        for (Class<?> struct : Structs.class.getDeclaredClasses()) {
            String type = "struct "
                    + struct.getSimpleName().replaceAll("(?<=.)[A-Z]", "_$0").toLowerCase(Locale.ROOT);
            for (var constant : struct.getDeclaredFields()) {
                if (constant.get(null) instanceof Field(String member, int offset, int bytes)) {
                    claims.add("offsetof(%s, %s) == %d".formatted(type, member, offset));
                    claims.add("sizeof(((%s *) 0)->%s) == %d".formatted(type, member, bytes));
                } else {
                    claims.add("sizeof(%s) == %d".formatted(type, constant.getInt(null)));
                }
            }
        }
        assertThat(claims).hasSizeGreaterThan(150);
        assertThat(complaintsAbout(claims)).isEmpty();
    }

    @Test
    void everyConstantHasItsValue() throws Exception {
        List<String> claims = new ArrayList<>();
        for (var constant : Constants.class.getDeclaredFields()) {
            claims.add(constant.getName() + " == " + constant.getInt(null));
        }
        assertThat(claims).hasSizeGreaterThan(50);
        assertThat(complaintsAbout(claims)).isEmpty();
    }

    @Test
    void aWrongOffsetWouldShow() throws Exception {
        assertThat(complaintsAbout(List.of("offsetof(struct ibv_sge, lkey) == 8")))
                .contains("static assertion failed");
    }

    private static String complaintsAbout(List<String> claims) throws IOException, InterruptedException {
        StringBuilder source = new StringBuilder();
        HEADERS.forEach(header -> source.append("#include <" + header + ">\n"));
        claims.forEach(claim -> source.append("_Static_assert(" + claim + ", \"" + claim + "\");\n"));
        Process compiler = new ProcessBuilder("cc", "-fsyntax-only", "-x", "c", "-")
                .redirectErrorStream(true)
                .start();
        try (OutputStream input = compiler.getOutputStream()) {
            input.write(source.toString().getBytes(UTF_8));
        }
        String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
        return compiler.waitFor() == 0 ? output : "The compiler failed: " + output;
    }
}

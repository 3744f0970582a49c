package io.jccl.internal.bench.page;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Objects;

/**
 * Packs the contents, the scripts and the style into one file. Text from the inputs gets there only as JSON, in which
 * Gson escapes every angle bracket. As a second defence, the browser is told to run only these scripts, and to fetch
 * nothing.
 */
final class Html {
    /** The version is that in the module's pom.xml. */
    private static final String ECHARTS = "/META-INF/resources/webjars/echarts/5.3.1/";

    private Html() {}

    static String of(Contents contents) {
        String library = resource(ECHARTS + "dist/echarts.min.js");
        String notices = String.join(
                "\n",
                resource(ECHARTS + "NOTICE"),
                resource(ECHARTS + "LICENSE"),
                resource(ECHARTS + "licenses/LICENSE-d3"));
        String script = resource("charts.js") + resource("page.js");
        String json = new Gson().toJson(contents);
        return resource("page.html")
                .formatted(hash(library), hash(script), resource("page.css"), json, notices, library, script);
    }

    /** Converts line endings to LF, as a browser does before it checks a script's hash. */
    private static String resource(String name) {
        try (InputStream in = Html.class.getResourceAsStream(name)) {
            Objects.requireNonNull(in, name + " is missing from the class path.");
            return new String(in.readAllBytes(), UTF_8).replace("\r\n", "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String hash(String script) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(script.getBytes(UTF_8));
            return "sha256-" + Base64.getEncoder().encodeToString(digest);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every JDK has SHA-256.", e);
        }
    }
}

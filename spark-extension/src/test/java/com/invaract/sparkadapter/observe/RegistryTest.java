package com.invaract.sparkadapter.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.invaract.sparkadapter.testing.Cli;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A contract from a registry on a web server, with a location from a service. */
class RegistryTest {
  private static final String WRITE = "INSERT OVERWRITE DIRECTORY '$DIR/out' USING json SELECT ";

  private final Job job = new Job();
  private final Path served = Path.of(job.folder + "-served");
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private volatile boolean answers = true;

  RegistryTest() throws Exception {
    String output =
        "{name: out, location: 'ref://out', schema: {fields: [{name: id, type: long}]}}";
    String contract =
        job.file("orders.yaml", "{id: orders, version: 1.2.0, outputs: [" + output + "]}");
    Cli.passes("publish", contract, "--registry", served.toString());
    Files.createDirectories(served.resolve("locations"));
    Files.writeString(
        served.resolve("locations/out"), "{\"location\": \"" + job.path("out") + "\"}");
    server.createContext("/", this::serve);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private void serve(HttpExchange exchange) throws IOException {
    if (answers) {
      Path file = served.resolve(exchange.getRequestURI().getPath().substring(1));
      byte[] body = Files.exists(file) ? Files.readAllBytes(file) : new byte[0];
      exchange.sendResponseHeaders(Files.exists(file) ? 200 : 404, 0);
      exchange.getResponseBody().write(body);
      exchange.close();
    }
  }

  private void start(String version) {
    String url = "http://127.0.0.1:" + server.getAddress().getPort();
    job.under(
        "",
        PublishedRun.settings(
            job,
            "contract=registry://orders@" + version,
            "registryUrl=" + url,
            "locationUrl=" + url,
            "registryCache=" + served + "-copies",
            "readTimeoutSeconds=3"));
  }

  @Test
  void aRegistryThatGivesNoAnswerLeavesTheJobItsLastGoodCopy() throws Exception {
    start("latest");
    job.sql(WRITE + "1L AS id");
    assertThat(PublishedRun.by(job).report().at("/published/isLastGoodCopy").asBoolean()).isFalse();
    assertThatThrownBy(() -> start("9.0")).hasMessageContaining("has no registry://orders@9.0");

    answers = false;
    assertThatThrownBy(() -> start("1.2.0")).hasMessageContaining("there is no earlier copy");
    start("latest");

    job.refuses(WRITE + "'a' AS id", "OUTPUT_FIELD_TYPE_MISMATCH");
    JsonNode published = PublishedRun.by(job).report().get("published");
    assertThat(published.get("version").asText()).isEqualTo("1.2.0");
    assertThat(published.get("isLastGoodCopy").asBoolean()).isTrue();
  }
}

package com.invaract.sparkadapter.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;

/** A real single-node broker on loopback, in a JVM of its own. */
public final class KafkaBroker implements AutoCloseable {
  public final String address = "127.0.0.1:" + freePort();

  private final Path folder = Files.createTempDirectory(Engine.HOME, "kafka");
  private final Process process;

  public KafkaBroker(String... topics) throws Exception {
    String controller = "127.0.0.1:" + freePort();
    String settings =
        """
        process.roles=broker,controller
        node.id=1
        controller.quorum.voters=1@%2$s
        listeners=PLAINTEXT://%1$s,CONTROLLER://%2$s
        controller.listener.names=CONTROLLER
        log.dirs=%3$s/data
        offsets.topic.replication.factor=1
        offsets.topic.num.partitions=1
        """
            .formatted(address, controller, folder);
    String file = Files.writeString(folder.resolve("server.properties"), settings).toString();
    if (java(
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "c" + Uuid.randomUuid().toString().substring(1),
                "-c",
                file)
            .waitFor()
        != 0) {
      throw new IOException(Files.readString(folder.resolve("log")));
    }
    process = java("kafka.Kafka", file);
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
    try (Admin admin =
        Admin.create(Map.of("bootstrap.servers", address, "default.api.timeout.ms", 180_000))) {
      admin
          .createTopics(
              List.of(topics).stream().map(name -> new NewTopic(name, 1, (short) 1)).toList())
          .all()
          .get();
    }
  }

  @Override
  public void close() {
    process.destroyForcibly();
  }

  private Process java(String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(
        List.of(
            "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", System.getProperty("kafka.classpath")));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(folder.resolve("log").toFile())
        .start();
  }

  private static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}

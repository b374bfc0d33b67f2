package com.invaract.sparkadapter.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;

/** One run of the {@code invaract} command, which {@code cargo build} leaves beside the core. */
public record Cli(int status, String output) {
  static Cli run(List<String> arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of(System.getProperty("invaract")));
    command.addAll(arguments);
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Cli(process.waitFor(), output);
  }

  /** Asserts that it exits with 0, and returns what it printed. */
  public static String passes(String... arguments) throws Exception {
    Cli done = run(List.of(arguments));
    assertThat(done.status).as(done.output).isZero();
    return done.output;
  }
}

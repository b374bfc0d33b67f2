package com.invaract.verification.notification;

/** Hands each event to the {@code sinks} that it lists, each of which has a queue of its own. */
public final class FanOutNotificationSink extends RoutedSink {}

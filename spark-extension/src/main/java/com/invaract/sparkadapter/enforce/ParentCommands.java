package com.invaract.sparkadapter.enforce;

import com.invaract.sparkadapter.compat.CallStack;
import com.invaract.verification.bridge.Message;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The commands that passed on this thread and may still be running. Only the stack tells a plan
 * that such a command raises from the job's next statement.
 */
final class ParentCommands {
  private final ThreadLocal<List<Message>> entered = ThreadLocal.withInitial(ArrayList::new);

  void enter(Message scope) {
    entered.get().add(scope);
  }

  /** Returns the tokens of the scopes that the caller is in, and forgets those that have ended. */
  List<String> active() {
    List<Message> scopes = entered.get();
    List<String> tokens = new ArrayList<>();
    if (scopes.isEmpty()) {
      return tokens;
    }
    Set<String> named = new HashSet<>();
    for (Message scope : scopes) {
      named.addAll(scope.texts("within"));
      named.addAll(scope.texts("notThrough"));
    }
    List<String> stack =
        CallStack.among(named, found -> scopes.stream().allMatch(scope -> runs(scope, found)));
    scopes.removeIf(scope -> !runs(scope, stack));
    for (Message scope : scopes) {
      if (nearest(stack, scope.texts("within")) < nearest(stack, scope.texts("notThrough"))) {
        tokens.add(scope.text("token"));
      }
    }
    scopes.removeIf(scope -> scope.flag("once"));
    return tokens;
  }

  private static boolean runs(Message scope, List<String> stack) {
    return nearest(stack, scope.texts("within")) < stack.size();
  }

  private static int nearest(List<String> stack, List<String> frames) {
    int depth = 0;
    while (depth < stack.size() && !frames.contains(stack.get(depth))) {
      depth++;
    }
    return depth;
  }
}

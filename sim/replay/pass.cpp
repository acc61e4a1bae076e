#include "replay/pass.hpp"

#include <algorithm>

#include "graph/workload.hpp"
#include "replay/accounting/outcomes.hpp"
#include "replay/mpi/deadlock.hpp"
#include "replay/shortcuts/choices.hpp"
#include "replay/threads/ranks.hpp"

namespace overlapsim {
namespace {

constexpr double work_between_reviews = 1e5;
constexpr double routed_as_dear_as_a_task = 20;

/// Hands the kernel's signals to the parts of the replay.
class Replay final : public Kernel::Listener {
 public:
  Replay(const Setup& setup, const Plan& plan, const Folding& folding, const ReplayOptions& options,
         const PassOptions& pass_options)
      : options_(options),
        pass_options_(pass_options),
        context_(setup, plan, folding, options.recording),
        services_(context_),
        repeats_(context_,
                 options.method.shortcuts && !setup.job.noise.varies_by_step() && !options.recording.critical_path,
                 options.recording.traced_steps),
        extrapolation_(context_,
                       options.method.shortcuts &&
                           (pass_options.cut_after != none || may_approximate(options.method, setup.job)) &&
                           !options.recording.critical_path,
                       options.recording.traced_steps),
        agenda_(context_, repeats_, extrapolation_),
        ranks_(context_, services_, agenda_) {
    context_.may_approximate = may_approximate(options.method, setup.job);
    context_.counts_crowding = samples_ranks() && !setup.has_free_network && !do_ranks_meet_often(plan);
  }

  Pass run() {
    if (options_.method.approximation == Method::Approximation::always)
      context_.kernel.sharing().allow_slack(rate_slack);
    (context_.kernel.*pass_options_.drive)(*this);
    if (end_ == Pass::End::finished) weigh_sample();
    if (end_ != Pass::End::finished) return {.end = end_};
    return {.outcome = close(), .cut_after = extrapolation_.skipped_steps() > 0 ? extrapolation_.ended_cycles() : none};
  }

 private:
  Outcome close() {
    const std::vector<Call> unmatched = services_.messages.unmatched();
    if (ended_steps() < context_.setup.graph.steps) refuse_deadlock(context_, ranks_.blocked(), unmatched);
    if (!unmatched.empty()) refuse_unreceived(context_, unmatched);
    // That leaves out the time after each rank's last step, which does not grow with the steps.
    if (const double skipped = extrapolation_.skipped_steps(); skipped > 0)
      context_.tally.add(Tally(context_.tally), skipped / (context_.setup.graph.steps - skipped));
    context_.tally.parts.idle += extrapolation_.skipped_idle_time();
    ranks_.close_books();
    context_.tally.add(repeats_.skipped().tally, 1);
    return outcome();
  }

  void expect(Token token) const override {
    const auto signal = static_cast<Signal>(token.kind);
    if (signal == Signal::message_moves || signal == Signal::message_arrives)
      services_.messages.prefetch(token.subject);
  }

  void on_end(Token token) override {
    ++events_;
    const int id = token.subject;
    switch (static_cast<Signal>(token.kind)) {
      case Signal::run_starts:
        return ranks_.wake(services_.runs.on_start(token));
      case Signal::run_ends:
        return services_.runs.on_end(token);
      case Signal::poll:
        return poll(services_.runs.on_poll(token));
      case Signal::send_is_posted:
        return ranks_.on_send_posted(id);
      case Signal::message_moves:
        ranks_.count_copies(services_.messages.copier_of(id), 1);
        return services_.messages.move(id);
      case Signal::message_arrives: {
        ranks_.count_copies(services_.messages.copier_of(id), -1);
        const Call send = services_.messages.arrive(id);
        return repeats_.note(send.who, send.task);
      }
      case Signal::receive_completes:
        return services_.messages.receipts().on_end(id);
      case Signal::write_moves:
        return services_.writes.move(id);
      case Signal::write_ends:
        return services_.writes.end(id);
      case Signal::launch_ends:
      case Signal::gpu_work_starts:
      case Signal::kernels_end:
      case Signal::copy_ends:
      case Signal::sync_ends:
        return on_gpu_signal(token);
      default:
        return services_.collectives.on_end(token);
    }
  }

  void on_gpu_signal(Token token) {
    services_.streams.on_end(token);
    for (const Call& ended : services_.streams.news()) {
      repeats_.note(ended.who, ended.task);
      ranks_.on_gpu_work_ended(ended);
    }
    services_.streams.news().clear();
  }

  /// The masters' pace is then not the run's.
  bool are_streams_behind() const {
    if (context_.plan.streams == 0) return false;
    return services_.streams.oldest_step() + 2 < ended_steps();
  }

  void poll(const Call& call) {
    if (call.who == Representative::nobody) return;
    services_.progress.on_call(call.who, call.cause);
    ranks_.wake(call.who);
  }

  void on_instant_end() override {
    ranks_.act();
    stalling_.clear();
    services_.progress.settle(stalling_);
    for (const auto& [token, cause] : services_.progress.released()) {
      if (static_cast<Signal>(token.kind) == Signal::message_leaves) {
        services_.messages.leave(token.subject, cause);
      } else {
        services_.collectives.on_release(token, cause);
      }
    }
    services_.progress.released().clear();
    services_.messages.serve_nics();
    ranks_.book(stalling_);
    if (repeats_.is_at_boundary(agenda_.step_of())) skip_steps();
    if (extrapolation_.has_news()) extrapolate();
    if (work() >= next_review_) review();
  }

  bool samples_ranks() const {
    const Folding& folding = context_.folding;
    return context_.setup.job.noise.varies_by_rank() && !folding.slice() && folding.copies() > folding.row_length();
  }

  /// By all ranks.
  int ended_steps() const { return *std::min_element(agenda_.step_of().begin(), agenda_.step_of().end()); }

  double work() const { return work_of(events_, context_.kernel.sharing()); }

  void extrapolate() {
    const bool is_time = pass_options_.cut_after != none
                             ? extrapolation_.ended_cycles() >= pass_options_.cut_after
                             : is_extrapolation_due(options_.method, work(), agenda_.share_done()) &&
                                   extrapolation_.has_settled() && !are_streams_behind();
    if (!is_time) return;
    if (const auto skip = extrapolation_.cut()) {
      repeats_.close();
      agenda_.leave_out(*skip);
    }
  }

  /// A long collective ends no task for a long time, so its messages count too.
  double share_of_work(double share_of_tasks) const {
    const double messages = services_.collectives.pacing().messages();
    if (messages == 0 || repeats_.skipped().steps + extrapolation_.skipped_steps() > 0) return share_of_tasks;
    const double sent = std::min(messages, context_.tally.messages * context_.folding.copies());
    return (share_of_tasks * task_runs_ + sent / routed_as_dear_as_a_task) /
           (task_runs_ + messages / routed_as_dear_as_a_task);
  }

  void give_up(Pass::End end) {
    end_ = end;
    context_.kernel.stop();
  }

  void weigh_slice(double done) {
    if (repeats_.skipped().steps == 0) {
      if (!can_judge_slice(options_.method, context_.setup.job.noise, work(), ended_steps())) return;
      if (is_slice_due(options_.method, work(), done, context_.tally.parts)) return give_up(Pass::End::wants_slice);
    }
    pass_options_.may_give_up_for_slice = false;
  }

  void weigh_sample() {
    if (options_.method.approximation == Method::Approximation::when_slow &&
        is_too_crowded_to_sample(context_.tally.parts) && ended_steps() > 0)
      give_up(Pass::End::wants_all_ranks);
  }

  void review() {
    Sharing& sharing = context_.kernel.sharing();
    next_review_ = work() + work_between_reviews;
    const double done = agenda_.share_done();
    weigh_sample();
    if (pass_options_.may_give_up_for_slice) weigh_slice(done);
    if (options_.on_progress) options_.on_progress(share_of_work(done));
    if (context_.may_approximate && is_slack_due(sharing, done)) sharing.allow_slack(rate_slack);
  }

  void skip_steps() {
    const Messages& messages = services_.messages;
    const auto skip = repeats_.close_window(agenda_.step_of(),
                                            {messages.open_count(), services_.streams.pending(),
                                             std::min(messages.oldest_moving_step(), services_.streams.oldest_step())});
    if (!skip) return;
    extrapolation_.close();
    agenda_.leave_out(*skip);
  }

  Outcome outcome() const {
    const Tally& tally = context_.tally;
    const Folding& folding = context_.folding;
    Tally mean;
    mean.add({.parts = tally.parts}, 1.0 / folding.size());
    Outcome outcome{
        .time = ranks_.end_time() + repeats_.skipped().time + extrapolation_.skipped_time(),
        .parts = mean.parts,
        .messages = tally.messages * folding.copies(),
        .bytes = tally.bytes * folding.copies(),
        .mean_hops = tally.messages > 0 ? tally.crossings / tally.messages : 0,
        .simulated_ranks = folding.size(),
        .simulated_steps = context_.setup.graph.steps - repeats_.skipped().steps - extrapolation_.skipped_steps(),
        .approximations = {.has_slack_in_rates = context_.kernel.sharing().has_used_slack(),
                           .samples_rounds = services_.collectives.has_sampled(),
                           .samples_ranks = samples_ranks(),
                           .samples_crowded_ranks = is_too_crowded_to_sample(tally.parts),
                           .slices_nodes = folding.slice().has_value(),
                           .extrapolates_steps = extrapolation_.skipped_steps() > 0},
        .stages = stage_outcomes(context_, services_.collectives.pacing())};
    if (outcome.approximations.extrapolates_steps) fill_with_waiting(outcome);
    services_.resources.write(outcome, options_.recording.torus_use);
    context_.recorder.write(outcome, ranks_.last_event());
    return outcome;
  }

  const ReplayOptions& options_;
  PassOptions pass_options_;
  Context context_;
  Services services_;
  Repeats repeats_;
  Extrapolation extrapolation_;
  Agenda agenda_;
  Ranks ranks_;
  std::vector<Representative> stalling_;
  double task_runs_ = count_task_runs(context_.setup.graph);
  double events_ = 0;
  double next_review_ = 0;
  Pass::End end_ = Pass::End::finished;
};

}  // namespace

Pass run_pass(const Setup& setup, const Plan& plan, const Folding& folding, const ReplayOptions& options,
              const PassOptions& pass_options) {
  return std::make_unique<Replay>(setup, plan, folding, options, pass_options)->run();
}

}  // namespace overlapsim

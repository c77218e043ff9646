// Auto ranges with kernel replay, for both interfaces of the stand-in libcupti. cupti.c includes it.
//
// NVIDIA does not say which activity records a replay leaves, so the stand-in leaves all that it might: one for
// each pass of the kernel, and those of a copy and a kernel that restore memory.
//
// STANDIN_REPLAY is one of:
//   quiet    a replay leaves no further records
//   memset   the driver runs a kernel of its own before each, which has a range and no record
//   twin     likewise, and that has the size of the program's
//   swapped  each range changes places with the one before it
//
// On an H100, a graph's launch had no effect unless the graph was instantiated while replay was enabled, and the
// Range Profiler API replayed it. So the stand-in aborts at any other. With STANDIN_NO_GRAPH_IN_SESSION it does so
// too if a session for replay is merely open.

static bool replay_is(const char *choice) { return !strcmp(getenv("STANDIN_REPLAY") ?: "", choice); }

// The Profiler API decodes each range at once, and says nothing of those that have no room.
static void add_auto_range(struct session *s, int instance, const double added[RAW_COUNT]) {
  data_image *image = image_at(s->image);
  range made = {0};
  for (int pass = 0; pass < s->config->passes; pass++)
    for (int raw = 0; raw < RAW_COUNT; raw++) made.collected.has[raw] |= s->config->pass[pass].has[raw];
  for (int raw = 0; raw < RAW_COUNT; raw++) made.values[raw][instance] = added[raw];

  range *list = s->decodes_at_once ? image->ranges : s->ranges;
  REQUIRE(!s->decodes_at_once || image->used == s->pushed); // no sample empties the image during a session
  if (s->pushed == s->capacity) {
    s->dropped++;
    return;
  }
  size_t place = s->pushed++;
  if (replay_is("swapped") && place > 0) {
    list[place] = list[place - 1];
    snprintf(list[place].name, sizeof list->name, "%zu", place);
    place--;
  }
  list[place] = (range){0};
  range_add(&list[place], &made, &image->wanted);
  snprintf(list[place].name, sizeof list->name, "%zu", place);
  if (s->decodes_at_once) image->used = s->pushed;
}

// The driver calls this for each kernel, with its lock held.
static void replay_kernel(CUcontext context, const driver_event *kernel, launch_origin origin, int instance,
                          const double added[RAW_COUNT]) {
  struct session *s = &sessions[context->device];
  if (!s->replays || s->stage == CLOSED || s->context_id != context->id) return;
  REQUIRE(origin != IN_GRAPH || (s->stage != ENABLED && !getenv("STANDIN_NO_GRAPH_IN_SESSION")));
  if (s->stage != ENABLED) return;
  REQUIRE(origin == BY_ITSELF || !s->decodes_at_once);
  if (replay_is("memset"))
    add_auto_range(s, 0, (double[RAW_COUNT]){[BLOCKS] = 1, [WARPS] = 1, [DURATION] = 1, [INSTRUCTIONS] = 1});
  if (replay_is("twin")) add_auto_range(s, instance, added);
  add_auto_range(s, instance, added);
  for (int pass = 1; pass < s->config->passes && !replay_is("quiet") && LINK.tell; pass++) {
    TELL(COPY, .device = context->device, .context = context->id, .detail = 8, .bytes = 1 << 20);
    TELL(KERNEL, .device = context->device, .context = context->id, .blocks = 9, .block_size = 2,
         .function = "tools_memcmp");
    LINK.tell(kernel);
  }
}

// Checks the modes of a session, and returns whether it replays kernels.
static bool wants_replay(CUpti_ProfilerRange range, CUpti_ProfilerReplayMode replay) {
  bool wants = range == CUPTI_AutoRange && replay == CUPTI_KernelReplay;
  REQUIRE(wants || (range == CUPTI_UserRange && replay == CUPTI_UserReplay));
  if (wants) standin_replay = replay_kernel;
  return wants;
}

//! The counts that Creature Console shows.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::runtime::Count;
use crate::show::Show;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Counter {
    TotalFrames,
    EventsProcessed,
    FramesStreamed,
    DmxEventsProcessed,
    AnimationsPlayed,
    SoundsPlayed,
    PlaylistsStarted,
    PlaylistsStopped,
    PlaylistsEventsProcessed,
    PlaylistStatusRequests,
    RestRequestsProcessed,
    WebsocketConnectionsProcessed,
    WebsocketMessagesReceived,
    WebsocketMessagesSent,
    WebsocketPingsSent,
    WebsocketPongsReceived,
}

const ALL: [Counter; 16] = {
    use Counter::*;
    [
        TotalFrames,
        EventsProcessed,
        FramesStreamed,
        DmxEventsProcessed,
        AnimationsPlayed,
        SoundsPlayed,
        PlaylistsStarted,
        PlaylistsStopped,
        PlaylistsEventsProcessed,
        PlaylistStatusRequests,
        RestRequestsProcessed,
        WebsocketConnectionsProcessed,
        WebsocketMessagesReceived,
        WebsocketMessagesSent,
        WebsocketPingsSent,
        WebsocketPongsReceived,
    ]
};

#[derive(Default)]
pub struct Tally([Count; ALL.len()]);

/// Creature Server's sixteen counters. `totalFrames` counts ticks, and `dmxEventsProcessed` sACN packets.
#[derive(Clone, Serialize, ToSchema)]
#[schema(value_type = BTreeMap<String, u64>)]
pub struct Counters(BTreeMap<Counter, u64>);

impl Tally {
    pub fn count(&self, counter: Counter) {
        self.0[counter as usize].add(1);
    }
}

impl Show {
    pub fn counters(&self) -> Counters {
        let value = |counter| match counter {
            Counter::TotalFrames => self.stats().ticks.get(),
            Counter::DmxEventsProcessed => self.network().packets_sent,
            counted => self.tally.0[counted as usize].get(),
        };
        Counters(ALL.into_iter().map(|counter| (counter, value(counter))).collect())
    }
}

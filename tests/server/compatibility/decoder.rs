//! A decoder as strict as Creature Console's.
//!
//! A shape is a list of `key:type`, with `key?` for one that may be absent or null. A type is a primitive, another
//! shape, `[type]`, or the values of an enum joined by `|`. Keys that a shape lacks are ignored.

use menagerie_harness::Value;

const STATE: &str = "running|idle|disabled|stopped";
const REASON: &str = "play|playlist|ad_hoc|idle|disabled|cancelled|streaming";

fn shape(name: &str) -> Option<String> {
    let text = match name {
        "Status" => "status:string code:u16 message:string session_id?:string",
        "Creature" => {
            "id:string name:string channel_offset:int audio_channel:int mouth_slot:int inputs:[Input] mouth_input?:string \
             speech_loop_animation_ids?:[string] idle_animation_ids?:[string] runtime?:Runtime"
        }
        "Input" => "name:string slot:u16 width:u8 joystick_axis:u8",
        "Runtime" => {
            "idle_enabled?:bool bgm_owner?:string last_error?:LastError activity?:Activity counters?:RuntimeCounters"
        }
        "LastError" => "message:string timestamp:date",
        "Activity" => {
            "state:$STATE reason?:$REASON animation_id?:string session_id?:string started_at?:date updated_at?:date"
        }
        "RuntimeCounters" => {
            "sessions_started_total?:u64 sessions_cancelled_total?:u64 idle_started_total?:u64 idle_toggles_total?:u64"
        }
        "Animation" => "id:string metadata:Metadata tracks:[Track]",
        "Metadata" => {
            "animation_id:string title:string milliseconds_per_frame:u32 note:string sound_file:string number_of_frames:u32 \
             multitrack_audio:bool last_updated?:date"
        }
        "Track" => "id:uuid creature_id:string animation_id:string fixture_id?:string frames:[string]",
        "Playlist" => "id:string name:string items:[PlaylistItem] number_of_items?:int",
        "PlaylistItem" => "animation_id:string weight:u32",
        "playlist-status" => "universe:int playlist:string playing:bool current_animation:string",
        "Sound" => "file_name:string size:u32 transcript?:string lipsync?:string title?:string",
        "Fixture" => {
            "id:string name:string type?:string channel_offset:u16 assigned_universe?:u32 channels:[Channel] patterns?:[Pattern] bindings?:[Binding]"
        }
        "Channel" => "offset:u16 name:string kind?:string",
        "Pattern" => "id:string name:string values:[Value] fade_in_ms?:u32 fade_out_ms?:u32 hold_ms?:u32",
        "Value" => "channel:string value:u8",
        "Binding" => "creature_id:string pattern_id:string on_reason?:string on_state?:string",
        "Counters" => {
            "totalFrames:u64 eventsProcessed:u64 framesStreamed:u64 dmxEventsProcessed:u64 animationsPlayed:u64 soundsPlayed:u64 \
             playlistsStarted:u64 playlistsStopped:u64 playlistsEventsProcessed:u64 playlistStatusRequests:u64 \
             restRequestsProcessed:u64 websocketConnectionsProcessed:u64 websocketMessagesReceived:u64 websocketMessagesSent:u64 \
             websocketPingsSent:u64 websocketPongsReceived:u64"
        }
        "CreatureVerdict" => {
            "valid:bool creature_id?:string missing_animation_ids:[string] mismatched_animation_ids:[string] error_messages:[string]"
        }
        "FixtureVerdict" => {
            "valid:bool fixture_id?:string missing_creature_ids:[string] error_messages:[string]"
        }
        "status-lights" => "running:bool dmx:bool streaming:bool animation_playing:bool",
        "server-counters" => "counters:Counters runtime_states:[RuntimeState]",
        "RuntimeState" => "creature_id:string runtime?:Runtime",
        "log" => {
            "timestamp:date level:trace|debug|info|warning|error|critical|off message:string logger_name:string thread_id:u32"
        }
        "notice" => "timestamp:date message:string",
        "cache-invalidation" => {
            "cache_type:creature|animation|playlist|fixture|sound-list|ad-hoc-animation-list|ad-hoc-sound-list|\
             dialog-script-list|storyboard-list|stage-list|unknown"
        }
        "idle-state-changed" => "creature_id:string idle_enabled:bool timestamp:date",
        "creature-activity" => {
            "creature_id:string state:$STATE timestamp:date creature_name?:string animation_id?:string session_id?:string reason?:$REASON"
        }
        "board-sensor-report" => "creature_id:string board_temperature:f64",
        "motor-sensor-report" | "dynamixel-sensor-report" => "creature_id:string",
        "watchdog-warning" => {
            "creature_id:string warning_type:string current_value:f64 threshold:f64 timestamp:u64"
        }
        "emergency-stop" => "creature_id:string reason:string timestamp:u64",
        list => return Some(format!("count:int items:[{}]", list.strip_prefix("List of ")?)),
    };
    Some(text.replace("$STATE", STATE).replace("$REASON", REASON))
}

/// Says where and why the value is not of this type.
pub fn decode(kind: &str, value: &Value) -> Result<(), String> {
    if let Some(item) = kind.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return value
            .as_array()
            .ok_or(format!("{value} is no list"))?
            .iter()
            .try_for_each(|value| decode(item, value));
    }
    if let Some(shape) = shape(kind) {
        for (key, kind) in shape.split_whitespace().filter_map(|field| field.split_once(':')) {
            let field = &value
                .as_object()
                .ok_or(format!("{value} is no object"))?
                .get(key.trim_end_matches('?'))
                .unwrap_or(&Value::Null);
            if !(key.ends_with('?') && field.is_null()) {
                decode(kind, field).map_err(|cause| format!("{key}: {cause}"))?;
            }
        }
        return Ok(());
    }
    let (text, up_to) =
        (value.as_str().unwrap_or_default(), |most: u64| value.as_u64().is_some_and(|number| number <= most));
    let fits = match kind {
        "string" => value.is_string(),
        "bool" => value.is_boolean(),
        "int" => value.is_i64(),
        "f64" => value.is_number(),
        "u8" => up_to(u8::MAX.into()),
        "u16" => up_to(u16::MAX.into()),
        "u32" => up_to(u32::MAX.into()),
        "u64" => up_to(u64::MAX),
        "uuid" => text.len() == 36 && text.parse::<uuid::Uuid>().is_ok(),
        "date" => text.replace(|letter: char| letter.is_ascii_digit(), "0") == "0000-00-00T00:00:00Z",
        values => values.split('|').any(|known| known == text),
    };
    if fits { Ok(()) } else { Err(format!("{value} is no {kind}")) }
}

#[test]
fn the_decoder_refuses_what_the_console_would() {
    use menagerie_harness::json;
    assert_eq!(
        decode("notice", &json!({"timestamp": "2026-01-02T03:04:05Z", "message": "", "more": 1})),
        Ok(())
    );
    for (kind, value) in [
        ("notice", json!({"timestamp": "2026-01-02T03:04:05.6Z", "message": ""})),
        ("notice", json!({"timestamp": "2026-01-02T03:04:05Z", "message": null})),
        ("cache-invalidation", json!({"cache_type": "sound"})),
        ("List of Sound", json!({"count": 1, "items": [{"file_name": "a.wav"}]})),
        ("unheard-of", json!({})),
    ] {
        assert!(decode(kind, &value).is_err(), "{value}");
    }
}

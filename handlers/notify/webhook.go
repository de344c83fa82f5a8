package notify

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"autopilot/domain/alert"
)

// event is a webhook's body, and also each alert in a digest.
type event struct {
	Type      alert.Type     `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      map[string]any `json:"data"`
}

func webhookBody(content alert.Content) ([]byte, error) {
	body, err := newEvent(content)
	if err != nil {
		return nil, err
	}
	return json.Marshal(body)
}

func newEvent(content alert.Content) (event, error) {
	// Raw values keep every digit of an amount.
	var fields map[string]json.RawMessage
	if content.Data != nil {
		if err := json.Unmarshal(content.Data, &fields); err != nil {
			return event{}, err
		}
	}
	data := map[string]any{}
	for name, value := range fields {
		data[name] = value
	}
	data["title"] = content.Title
	data["text"] = content.Text
	data["url"] = content.URL

	if content.Type == alert.Digest {
		alerts := make([]event, len(content.Alerts))
		for i, listed := range content.Alerts {
			var err error
			if alerts[i], err = newEvent(listed); err != nil {
				return event{}, err
			}
		}
		data["alerts"] = alerts
		data["count"] = content.Count
	}
	return event{Type: content.Type, Timestamp: content.At, Data: data}, nil
}

// sign goes by the real clock, with which the receiver compares the timestamp.
func sign(header http.Header, secret, messageID string, body []byte) error {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(messageID, now, body)
	header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	header.Set("Webhook-Signature", signature)
	return err
}

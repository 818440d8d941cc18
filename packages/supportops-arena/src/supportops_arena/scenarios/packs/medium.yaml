version: 1
name: medium
title: VPN and sign-in
step_limit: 16
escalation_after: 4

targets:
  reconfigure_client:
    [vpn_client, device_certificate, authenticator, system_clock, browser_profile, vpn_dns,
     vpn_routes, tunnel_mtu]
  restart_service: [vpn_agent, dns_client, vpn_gateway]
  escalate_ticket: [network_team, identity_team, security_team, application_team]

log_noise:
  train:
    - "INFO IntuneManagementExtension: policy sync finished on {hostname}"
    - "WARN DistributedCOM 10016: local activation permission not granted for RuntimeBroker"
    - "INFO BitLocker 796: volume C is protected"
    - "INFO OneDrive: 14 files are up to date"
  test:
    - "INFO Windows Defender 1001: quick scan finished, nothing found"
    - "WARN Bluetooth 18: could not store a link key for a headset"
    - "INFO Kernel-Power 105: power source changed"

symptoms:
  vpn_will_not_connect:
    weight: 36
    tickets:
      train:
        - "Working from home and the VPN won't connect. It says Connection attempt has failed. Normal websites are fine."
        - "vpn not working since this morning. tried 5 times. i can't get to anything for {department}"
        - "{name} is away from the office and cannot bring up the VPN on {hostname}. Several tries, no change."
        - "I click Connect, it thinks about it, and I'm back where I started. I have a deadline at noon."
        - "Is remote access down? My padlock icon never goes green. My internet is OK."
      test:
        - "Unable to start the company tunnel from where I'm staying. Streaming works, so it isn't my connection."
        - "Caller says that the secure client on {hostname} fails every time. No error text was noted."
        - "the remote login thingy gives up after a while. worked last time i was out of the office"
        - "I can't dial in to the {site} network today and I'm supposed to be running payroll checks."
    decoys:
      old_certificate_warning:
        odds: 0.22
        train:
          - "WARN CertificateServicesClient 64: the certificate of the retired CORP-Legacy Wi-Fi profile has expired"
          - "ERROR Schannel 36881: expired certificate presented by printer.home.arpa"
        test:
          - "WARN CAPI2 4107: an unused third-party root is outside its validity period"
          - "ERROR Edge: certificate date invalid at router.home.arpa"
      unrelated_block:
        odds: 0.22
        train:
          - "WARN Windows Firewall 5152: blocked inbound UDP 1900 from a TV on the local network"
          - "WARN Windows Firewall 5157: blocked Spotify.exe from listening on port 57621"
        test:
          - "WARN Filtering Platform: dropped an mDNS packet from a nearby speaker"
          - "WARN Windows Firewall: denied inbound file sharing on a public network"
      other_version:
        odds: 0.16
        train:
          - "ERROR Zoom: this version is no longer supported, update required"
          - "WARN JavaUpdate: client version 8u381 is below the minimum"
        test:
          - "ERROR Citrix Workspace: version mismatch with the store, upgrade needed"
          - "WARN AcrobatUpdater: installed release is out of date"
    article:
      train:
        - "KB2110, VPN will not connect. Gateway silent on 443, others on that provider too: our firewall (network team). Handshake refused: update a client below 5.1, or renew a device certificate that is past its date. Sign-in accepted but no policy or group: identity team. Gateway reachable but no attempt arrives, IPC errors: restart the VPN agent."
        - "KB2111, remote access fails. Find how far it gets. Nothing leaves the laptop: the VPN agent is hung. Packets leave and are dropped at our edge: network team. TLS starts and fails: check the client's version and the device certificate's dates. Login passes, authorization fails: identity team. Ignore log lines about other programs."
      test:
        - "KB2460, tunnel triage. An unresponsive local service needs the VPN agent restarted. A deny rule on the perimeter is for the network team. A broken handshake is either an old client build or a lapsed device certificate; inventory tells which. A user who authenticates but lacks VPN-Users goes to the identity team."
        - "KB2461, cannot dial in. Releases under 5.1 are refused, so update the VPN client. Machine certificates last a year, so renew them. A window stuck on Connecting means the agent. Timeouts from one address range mean our firewall (network team). Only the identity team restores a lost entitlement."
    diagnostics:
      inspect_network:
        nothing_sent:
          odds: 0.08
          sets: {network_status: connected, vpn_status: disconnected}
          train:
            - "Internet is up. A capture during Connect shows no packet sent to the gateway."
            - "The virtual adapter never wakes, and no socket to vpn.corp.example is opened."
            - "{hostname} is online, but pressing Connect produces no traffic at all."
          test:
            - "The laptop browses normally and makes no attempt to contact the concentrator."
            - "No outbound VPN packets were seen while the user retried."
        no_reply:
          odds: 0.08
          sets: {network_status: connected, vpn_status: disconnected}
          train:
            - "Internet is up. SYN packets to vpn.corp.example:443 go out and get no reply."
            - "The trace reaches our edge router and stops. UDP 4500 and TCP 443 both time out."
            - "The gateway's name resolves, but every connection to it is retransmitted and times out."
          test:
            - "Traffic for the concentrator leaves the laptop and vanishes at the company perimeter."
            - "Attempts on both VPN ports go unanswered, while other sites respond."
        closed_by_gateway:
          odds: 0.84
          sets: {network_status: connected, vpn_status: disconnected}
          train:
            - "Internet is up. The gateway answers on 443, then closes the session within seconds."
            - "A connection to vpn.corp.example opens and is ended from the far side. No tunnel address."
            - "Some packets are exchanged with the gateway before it hangs up."
          test:
            - "The concentrator is reachable in 24 ms but terminates each attempt."
            - "There is two-way traffic with the VPN server, followed by a reset."
      inspect_logs:
        generic:
          odds: 0.84
          train:
            - "ERROR vpnui: connection attempt has failed"
            - "WARN vpnui: state changed from Connecting to Disconnected"
            - "ERROR vpnui: unable to establish a session with vpn.corp.example"
          test:
            - "ERROR SecureClient: the tunnel could not be set up"
            - "WARN SecureClient: giving up after 3 tries"
        handshake:
          odds: 0.1
          train:
            - "ERROR vpnagent: TLS handshake with vpn.corp.example failed, fatal alert received"
            - "ERROR Schannel 36887: fatal alert from the VPN gateway during negotiation"
            - "ERROR vpnagent: the secure gateway rejected the handshake"
          test:
            - "ERROR SecureClient: SSL negotiation aborted by the peer"
            - "ERROR SecureClient: handshake ended before the login prompt"
        ipc_error:
          odds: 0.06
          train:
            - "ERROR vpnui: IPC to the local service timed out after 30 s"
            - "ERROR Service Control Manager 7011: timeout waiting for a response from vpnagent"
            - "WARN vpnui: VPN service not available on 127.0.0.1:62522"
          test:
            - "ERROR SecureClient: no answer from the background process"
            - "WARN Application Hang 1002: vpnagent.exe stopped interacting with Windows"
      check_authentication:
        never_asked:
          odds: 0.87
          sets: {auth_status: ok}
          train:
            - "{username} is active and unlocked. The VPN has sent no sign-in request today."
            - "No VPN sign-in for {name} has reached the identity provider. Webmail works."
            - "Password and MFA are in order; the attempts never get as far as asking for them."
          test:
            - "The account is healthy, and there is no remote-access login on record today."
            - "RADIUS has heard nothing about {username} from the concentrator."
        accepted:
          odds: 0.08
          sets: {auth_status: ok}
          train:
            - "Password and MFA succeeded for the VPN three times today. No session followed."
            - "{username} authenticates to the gateway, which then finds no matching policy."
            - "Sign-in log: VPN, success, MFA satisfied. Session length 0 seconds."
          test:
            - "Each remote login passes both factors and is dropped straight afterwards."
            - "The identity provider approved {name}; the refusal comes later, at authorization."
        machine_refused:
          odds: 0.05
          sets: {auth_status: failing}
          train:
            - "The user account is fine, but machine authentication for {hostname} failed."
            - "The gateway could not validate the credential that {hostname} presented."
            - "EAP-TLS failed for the device before {username} was asked for anything."
          test:
            - "It is the laptop's own identity that gets refused, not the user's."
            - "Device authentication error 0x800B0101 is recorded for {hostname}."
      check_permissions:
        entitled:
          odds: 0.87
          train:
            - "{username} is in VPN-Users. No access rule mentions this user."
            - "Remote access is granted to {name} through {department}-Staff."
            - "The VPN entitlement is present and was recertified in March."
          test:
            - "{name} holds the remote-access role, with no restrictions."
            - "Group membership allows the VPN, and no deny entry was found."
        not_entitled:
          odds: 0.07
          train:
            - "{username} is not in VPN-Users. An access review removed 40 members last week."
            - "After a move to {department}, the user's roles no longer include remote access."
            - "The remote-access entitlement lapsed when a manager missed the recertification."
          test:
            - "No remote-access role is assigned to {name}; there was one until Friday."
            - "An HR sync rebuilt this user's memberships and left out VPN-Users."
        source_denied:
          odds: 0.06
          train:
            - "{username} is in VPN-Users, but the user's public address matches edge rule DENY-GEO-7."
            - "Entitled. However, the source range 203.0.113.0/24 is on the perimeter deny list."
            - "The user's rights are fine. An edge ACL added yesterday covers their provider."
          test:
            - "The role is there, yet a perimeter rule drops the network that {name} is on."
            - "A threat feed has put this user's public IP range on our deny list."
      query_device_status:
        current:
          odds: 0.82
          train:
            - "{hostname}: Secure Client 5.1.4, device certificate valid for 212 days."
            - "The laptop is compliant, with the current VPN software and a valid certificate."
            - "Inventory is clean: approved software, certificates in date, uptime 19 days."
          test:
            - "Software and machine credentials on {hostname} are all up to date."
            - "The management console shows a supported VPN release and nothing near expiry."
        old_build:
          odds: 0.1
          train:
            - "{hostname} has Secure Client 4.10. The fleet is on 5.1.4."
            - "The VPN upgrade has failed twice on this laptop, which is still on 4.9."
            - "Inventory lists VPN software from two years ago; an update is pending."
          test:
            - "The remote-access program is a major release behind the approved one."
            - "This machine missed the rollout and still runs the 4.x VPN software."
        lapsed:
          odds: 0.08
          train:
            - "The machine store on {hostname} has one certificate, with NotAfter two days ago."
            - "Auto-enrolment last ran 13 months ago; the device credential is past its date."
            - "certutil: CN={hostname} is not within its validity period."
          test:
            - "The laptop's one-year certificate ran out on Sunday and was never renewed."
            - "SCEP renewal shows Failed, and the current machine credential has lapsed."
      search_internal_kb:
        no_notice:
          odds: 0.68
          train:
            - "No current notice about remote access."
            - "The VPN has 1,140 users connected, as usual."
            - "No related change is on the calendar."
          test:
            - "The notice board is empty."
            - "Remote access shows normal load."
        gateway_notice:
          odds: 0.17
          train:
            - "Notice: the VPN gateways were upgraded at the weekend."
            - "Notice: the gateways stopped accepting old ciphers on Monday."
            - "Notice: new gateway firmware went live last night."
          test:
            - "Bulletin: the concentrators now run a new major release."
            - "Bulletin: legacy VPN protocols were retired this week."
        edge_notice:
          odds: 0.15
          train:
            - "Notice: perimeter rules were tightened yesterday after an attack."
            - "Notice: a new geographic filter is active at the edge."
            - "Notice: change CHG4471 replaced the edge access lists."
          test:
            - "Bulletin: a new reputation feed now filters inbound traffic."
            - "Bulletin: the perimeter policy was rewritten overnight."
      contact_user_for_info:
        vague:
          odds: 0.74
          train:
            - "\"It says failed. I think it's my password, it's always my password.\""
            - "\"There was a message, but I clicked OK before I read it.\""
            - "\"My partner says it's the router, so we've unplugged that a few times.\""
          test:
            - "\"Something about not being able to connect. Not very helpful, is it?\""
            - "\"I'm sure it's your end. Nothing has changed here.\""
        long_absence:
          odds: 0.16
          train:
            - "\"I'm just back from four months' leave. The laptop was in a drawer.\""
            - "\"This is my spare machine, I haven't had it on since spring.\""
            - "\"It's been switched off for ages. I keep postponing those update pop-ups too.\""
          test:
            - "\"First day after my sabbatical, so it hasn't been online in a long time.\""
            - "\"I hardly ever use this laptop. It's been months.\""
        hotspot_works:
          odds: 0.1
          train:
            - "\"It did connect once through my phone's hotspot, but I've no data left.\""
            - "\"A colleague in the same building can't get on either. At the cafe it worked.\""
            - "\"It only started when I got to this place. At the airport it was fine.\""
          test:
            - "\"Tethered to my mobile it gets in, on this broadband it never does.\""
            - "\"Two of us here use the same provider and we're both shut out.\""
      run_diagnostic_script:
        inconclusive:
          odds: 0.82
          train:
            - "vpn-check: local service OK, DNS OK. The test connection failed with no reason code."
            - "The support bundle shows a running service and one more failed attempt."
            - "vpn-check finished: the laptop's side starts normally, and no tunnel results."
          test:
            - "The probe confirms the failure but finds the local components responsive."
            - "Self-test passed; trial connection did not. No detail was returned."
        service_stuck:
          odds: 0.08
          train:
            - "vpn-check: vpnagent.exe is listed as running but ignores status requests."
            - "The VPN service has been in Stop Pending since the laptop last woke."
            - "vpncli state blocks for 60 s. The background process sits at 100% of one core."
          test:
            - "The probe waited in vain for the local VPN daemon, which appears frozen."
            - "The VPN's Windows service exists but does not answer its control pipe."
        no_common_protocol:
          odds: 0.1
          train:
            - "vpn-check: the gateway requires protocol 3; this laptop offers 1 and 2."
            - "The test connection ended with: no cipher suite in common."
            - "The gateway's reply to the probe: upgrade required."
          test:
            - "The two ends could not agree on a tunnel protocol."
            - "The concentrator answered that this software release is unsupported."
    causes:
      client_version_mismatch:
        title: The VPN client is too old for the gateway
        weight: 23
        fixed_by: reconfigure_client vpn_client
        signs:
          {handshake: 0.65, old_build: 0.78, gateway_notice: 0.55, long_absence: 0.45,
           no_common_protocol: 0.65}
      expired_certificate:
        title: The laptop's device certificate has expired
        weight: 22
        fixed_by: reconfigure_client device_certificate
        signs:
          {handshake: 0.7, machine_refused: 0.65, lapsed: 0.72, old_build: 0.12, long_absence: 0.55}
      firewall_block:
        title: The company's edge firewall drops the user's address range
        weight: 19
        team: network_team
        signs: {no_reply: 0.82, source_denied: 0.6, edge_notice: 0.5, hotspot_works: 0.55}
      vpn_agent_hung:
        title: The VPN's background service has hung
        weight: 20
        fixed_by: restart_service vpn_agent
        signs: {nothing_sent: 0.78, ipc_error: 0.62, service_stuck: 0.75}
      missing_vpn_group:
        title: The user has lost the group that grants VPN access
        weight: 16
        team: identity_team
        signs: {accepted: 0.78, not_entitled: 0.8, long_absence: 0.3}

  sign_in_rejected:
    weight: 34
    tickets:
      train:
        - "I can't sign in to the company portal. I KNOW I'm typing the right thing."
        - "login not working. keeps sending me back to the start. need the {department} dashboard asap"
        - "{name} phoned: can use the laptop, but single sign-on will not let them into any work app."
        - "It says We couldn't sign you in. I've tried over and over and now I'm late for a review."
        - "Can't get into my account since this morning. Have I been hacked??"
      test:
        - "The sign-in page won't have me today. Yesterday it was perfectly happy."
        - "User {username} is unable to authenticate to web apps from {hostname}. Marked urgent by the user."
        - "tried to log on to submit my expenses, got an error, tried again, same"
        - "None of the company sites let me in. Could you sort out whatever's wrong with my login?"
    decoys:
      someone_else_locked:
        odds: 0.22
        train:
          - "ERROR DC02 4740: account svc-scanner was locked out, caller PRN-2F-01"
          - "ERROR DC01 4740: account kiosk-lobby was locked out"
        test:
          - "ERROR DC02 4625: logon failed for svc-backup, account locked"
          - "WARN DC01: lockout threshold reached by test-user7"
      harmless_clock:
        odds: 0.2
        train:
          - "WARN Time-Service 50: clock corrected by 0.2 s after resume"
          - "WARN Time-Service 36: no time sync during sleep; now synchronised"
        test:
          - "WARN Kernel-General 1: system time changed by 140 ms"
          - "WARN W32Time: one NTP peer was slow; another was used"
      other_password:
        odds: 0.18
        train:
          - "WARN LAPS: the local Administrator password expired and was rotated"
          - "ERROR Outlook: password rejected for a personal IMAP mailbox"
        test:
          - "WARN NETLOGON: the computer account's password was due and has been renewed"
          - "ERROR Credential Manager: saved password for nas.home.arpa has expired"
    article:
      train:
        - "KB2204, sign-in refused. Password past 90 days, or lockout (event 4740): reset credentials. Password accepted but codes refused: resync the authenticator. Laptop time over 5 minutes out: set the system clock. A loop that a private window avoids: clear the browser profile. High risk after travel: only the security team can lift it."
        - "KB2205, cannot log in. Which stage fails? Password stage: expired or locked, so reset credentials. Code stage: the authenticator has drifted. After both: conditional access (security team), stale cookies in the browser profile, or a wrong system clock that makes tokens look invalid. Check whose account a log line names."
      test:
        - "KB2512, login triage. A first-factor refusal is cured by a credential reset, whether from age or too many tries. One-time codes that are a few steps off need the authenticator resynced. If both factors pass, try a clean browser profile, compare the system clock with ours, and look for a risk hold, which is the security team's."
        - "KB2513, access denied at sign-in. Endless redirects or oversized headers come from the browser profile. A computer that is minutes out needs its system clock set. Rejected six-digit codes come from the authenticator. Old or locked passwords need resetting. Impossible travel alerts go to the security team; a reset does not clear them."
    diagnostics:
      inspect_network:
        normal:
          odds: 0.72
          sets: {network_status: connected}
          train:
            - "{hostname} is online, and login.corp.example answers in 31 ms."
            - "Normal address, normal DNS, and a clear path to the sign-in service."
            - "The laptop reaches the identity provider from its usual location."
          test:
            - "Connectivity to the login servers is good."
            - "Nothing is wrong between {hostname} and the sign-in page."
        slowish:
          odds: 0.2
          sets: {network_status: connected}
          train:
            - "Online over weak home Wi-Fi, with 1% loss. The sign-in service is reachable."
            - "The link is a little slow (90 ms), but every request completes."
            - "A large OneDrive upload is using most of the link. Pages still load."
          test:
            - "Bandwidth is modest today, though the login host responds each time."
            - "Slight jitter on the user's broadband; no failed connections."
        unusual_exit:
          odds: 0.08
          sets: {network_status: connected}
          train:
            - "Online, but traffic leaves through a consumer privacy service in another country."
            - "The laptop's public address is 6,000 km from {site} and belongs to a hosting firm."
            - "{hostname} is reaching us through an anonymising relay."
          test:
            - "The user's traffic appears to come from a data centre on another continent."
            - "Requests arrive from a country where {name} has never signed in."
      inspect_logs:
        generic:
          odds: 0.84
          train:
            - "WARN sso: sign-in by {username} was not completed"
            - "ERROR portal: 401 Unauthorized for {username}"
            - "WARN sso: flow abandoned by {username} after 3 tries"
          test:
            - "WARN idp: no session was established for {username}"
            - "ERROR webapp: unauthenticated request from {hostname}"
        token_refused:
          odds: 0.09
          train:
            - "ERROR portal: the token presented by {hostname} is outside its validity window"
            - "ERROR sso: state or nonce from {hostname} is no longer valid"
            - "WARN portal: session for {username} discarded as stale right after issue"
          test:
            - "ERROR webapp: the ticket sent by {hostname} was rejected as out of date"
            - "ERROR idp: the browser on {hostname} replayed an invalid session token"
        many_failures:
          odds: 0.07
          sets: {auth_status: locked}
          train:
            - "ERROR DC01 4740: account {username} was locked out"
            - "WARN DC02 4771: pre-authentication failed for {username}, 10th time in 5 minutes"
            - "ERROR DC01 4625: logon failed for {username}, status 0xC0000234"
          test:
            - "ERROR idp: too many bad attempts for {username}"
            - "WARN DC02: a burst of failed logons for {username} from a mail app"
      check_authentication:
        both_pass:
          odds: 0.84
          sets: {auth_status: ok}
          train:
            - "Password and MFA both succeeded for {username} on each attempt today."
            - "The latest attempts on record had both factors accepted."
            - "Sign-in log: first factor passed, second factor passed."
          test:
            - "{name} gets through the password and the code without error."
            - "Neither credential is the problem: both verify."
        first_fails:
          odds: 0.09
          sets: {auth_status: failing}
          train:
            - "Attempts by {username} stop at the password stage. MFA is never reached."
            - "Sign-in log: first factor refused by the directory, five times today."
            - "The domain controller will not accept this account's password at present."
          test:
            - "Each login is turned down before any code is requested."
            - "Primary authentication fails for {name}."
        second_fails:
          odds: 0.07
          sets: {auth_status: failing}
          train:
            - "The password is accepted; the one-time code is then refused."
            - "Sign-in log: first factor passed, error 500121 at the second."
            - "{username} has entered six invalid verification codes today."
          test:
            - "Logins get past the password and fail on the six-digit code."
            - "Only the OTP step is being rejected for {name}."
      check_permissions:
        entitled:
          odds: 0.86
          train:
            - "{username} is assigned to the portal and the {department} apps. No policy objects."
            - "All the usual roles are present, and conditional access would allow the sign-in."
            - "Licences and app assignments for {name} are in place."
          test:
            - "{name} has every entitlement that the job needs, and no holds."
            - "The policy simulator returns Allow for this user."
        policy_denies:
          odds: 0.06
          train:
            - "Roles are fine, but conditional access CA-09 denies {username}: user risk is High."
            - "Error 53003: access denied by policy, after an impossible travel alert."
            - "Identity protection has put a hold on {name}, pending an analyst's review."
          test:
            - "The policy simulator returns Deny, because the account is flagged as compromised."
            - "A SOC case is attached to {username} and suspends access to every app."
        must_change:
          odds: 0.08
          sets: {auth_status: expired}
          train:
            - "Roles are fine. The 90-day policy applies, and pwdLastSet is 93 days ago."
            - "Entitled, but the account is marked: must change password."
            - "{username} falls under Staff-PSO, whose maximum password age was passed on Sunday."
          test:
            - "Access is assigned, though the credential is older than policy permits."
            - "The directory limits {name} to changing the password, now overdue."
      query_device_status:
        healthy:
          odds: 0.78
          train:
            - "{hostname} is compliant and its time is correct. The phone is registered."
            - "Laptop and phone both checked in today, with no findings."
            - "Domain joined, patched, time in sync. One authenticator is enrolled."
          test:
            - "Both of the user's devices look healthy in the console."
            - "No drift, alerts or time errors are reported for {hostname}."
        laptop_time:
          odds: 0.09
          train:
            - "{hostname} reports a time 11 minutes ahead of the domain."
            - "The laptop has not synced time for 40 days, and warns of a weak CMOS battery."
            - "w32tm on {hostname}: source Local CMOS, offset +734 s."
          test:
            - "The computer's time is a quarter of an hour behind ours."
            - "Automatic time is off on {hostname}, which is 9 minutes out."
        phone_changed:
          odds: 0.13
          train:
            - "The laptop is fine. The user's phone was restored from a backup on Monday."
            - "The enrolled phone has automatic date and time turned off."
            - "{hostname} is healthy. The phone's last check-in was stamped two minutes in the future."
          test:
            - "Nothing on the laptop, but the mobile's time is set by hand."
            - "The user's handset was swapped this week, with its apps copied across."
      search_internal_kb:
        no_notice:
          odds: 0.7
          train:
            - "No current notice about sign-in."
            - "Sign-in success is at its usual 98%."
            - "No related change is on the calendar."
          test:
            - "The notice board is empty."
            - "Other staff are logging in normally."
        attack_notice:
          odds: 0.15
          train:
            - "Notice: a password spraying campaign is hitting staff accounts."
            - "Notice: security is investigating phishing aimed at {department}."
            - "Notice: suspicious sign-ins are up sharply this week."
          test:
            - "Bulletin: attackers have been guessing at company logins."
            - "Bulletin: several accounts in {site} were targeted yesterday."
        portal_notice:
          odds: 0.15
          train:
            - "Notice: a new version of the sign-in page went live yesterday."
            - "Notice: the portal changed its session format on Tuesday."
            - "Notice: the login service has moved to a new domain name."
          test:
            - "Bulletin: single sign-on was redeployed with new session keys."
            - "Bulletin: the company portal was relaunched this week."
      contact_user_for_info:
        vague:
          odds: 0.72
          train:
            - "\"It's the same password I always use. There's some red writing, I didn't read it.\""
            - "\"I've tried every one I can think of. Just reset it, that's what you did last time.\""
            - "\"Caps lock is off, before you ask.\""
          test:
            - "\"It says something went wrong. That's all I can tell you.\""
            - "\"I do exactly what I do every day, and it says no.\""
        ignored_reminders:
          odds: 0.14
          train:
            - "\"I did get some mails about days remaining. I assumed they were phishing.\""
            - "\"There's been a little key icon nagging me for two weeks.\""
            - "\"I was on holiday when it wanted me to pick a new one.\""
          test:
            - "\"A countdown kept popping up, and I kept choosing Later.\""
            - "\"I've had the same one since about three months ago, why?\""
        loops:
          odds: 0.14
          train:
            - "\"It takes everything, the page flickers a few times, and I'm at the login again.\""
            - "\"On my phone I get in fine. It's only this laptop.\""
            - "\"The address bar goes mad, and then it says too many redirects.\""
          test:
            - "\"I borrowed a colleague's computer and that let me straight in.\""
            - "\"It goes round in circles: sign in, blank page, sign in.\""
      run_diagnostic_script:
        fails_too:
          odds: 0.82
          train:
            - "signin-check: a clean browser profile fails as well. No further detail."
            - "The guided test reproduces the failure in a private window."
            - "signin-check: endpoints are healthy, and a fresh session is refused too."
          test:
            - "A login from an empty browser was no more successful."
            - "The probe hit the same refusal with extensions and site data out of the picture."
        private_works:
          odds: 0.09
          train:
            - "signin-check: a private window signs in. The normal profile does not."
            - "The usual browser sends 19 KB of headers and gets HTTP 400; a clean one works."
            - "A guest browser profile on the same laptop reaches the portal first time."
          test:
            - "Logging in succeeds as soon as the saved site data is left out."
            - "An incognito session on {hostname} works; the everyday one loops."
        time_offset:
          odds: 0.09
          train:
            - "signin-check: the proof sent by the user's device belongs to a different time window."
            - "A time-based check failed: the user's side is minutes away from the server."
            - "The test login would have passed with a wider time tolerance."
          test:
            - "The probe found the user's response valid, but for the wrong moment."
            - "Server and user disagree about the time by more than is allowed."
    causes:
      expired_password:
        title: The user's password has expired
        weight: 16
        fixed_by: reset_credentials
        signs: {first_fails: 0.85, must_change: 0.7, ignored_reminders: 0.6, many_failures: 0.15}
      account_lockout:
        title: Repeated bad attempts have locked the account
        weight: 12
        fixed_by: reset_credentials
        signs: {first_fails: 0.85, many_failures: 0.75, attack_notice: 0.35, phone_changed: 0.25}
      mfa_drift:
        title: The authenticator's clock has drifted, so its codes are refused
        weight: 21
        fixed_by: reconfigure_client authenticator
        signs: {second_fails: 0.82, phone_changed: 0.62, time_offset: 0.65}
      laptop_clock_skew:
        title: The laptop's clock is too far from the domain's
        weight: 15
        fixed_by: reconfigure_client system_clock
        signs: {token_refused: 0.65, laptop_time: 0.78, loops: 0.45, time_offset: 0.68}
      stale_cookies:
        title: Old session cookies trap the browser in a loop
        weight: 19
        fixed_by: reconfigure_client browser_profile
        signs: {token_refused: 0.55, portal_notice: 0.5, loops: 0.7, private_works: 0.8}
      risk_block:
        title: Conditional access has blocked the account as high risk
        weight: 17
        team: security_team
        signs: {unusual_exit: 0.6, policy_denies: 0.8, attack_notice: 0.45}

  connected_but_unreachable:
    weight: 30
    tickets:
      train:
        - "The VPN says Connected but the {department} system won't open. Email and the internet are fine."
        - "on vpn, green padlock and everything, but the erp just times out"
        - "{name} is working remotely. The tunnel is up on {hostname}; the internal reporting site does not load."
        - "I've reconnected the VPN three times and still can't get to the application I need. Month end is tomorrow."
        - "Remote today. I'm logged in to the VPN, but our team's internal site is just a white page or an error."
      test:
        - "Remote access connects without complaint, but the one system I need is out of reach."
        - "Caller has an established tunnel and cannot use the line-of-business app from home."
        - "vpn = on. work app = nothing. what am i doing wrong"
        - "I seem to be dialled in to {site}, only the records system never comes up."
    decoys:
      harmless_lookup:
        odds: 0.24
        train:
          - "WARN DNS Client Events 1014: name resolution for wpad.home.arpa timed out"
          - "WARN DNS Client Events 1014: no answer for ads.tracker.example, filtered by policy"
        test:
          - "WARN DNS Client Events: isatap.home.arpa does not exist"
          - "ERROR DNS Client Events: lookup of a retired telemetry host failed"
      other_service_down:
        odds: 0.2
        train:
          - "ERROR WeatherWidget: 503 Service Unavailable"
          - "ERROR monitor: erp-sandbox-02 is down for its planned rebuild"
        test:
          - "ERROR NewsFeed: upstream returned 502"
          - "WARN monitor: the training copy of the app is offline, as scheduled"
      old_reconnect:
        odds: 0.16
        train:
          - "WARN vpnagent: routing table changed after resume; routes restored"
          - "WARN vpnagent: dead peer detection missed once; the tunnel recovered"
        test:
          - "WARN SecureClient: a route was briefly removed at wake and put back"
          - "WARN SecureClient: rekey was retried and succeeded"
    article:
      train:
        - "KB2318, VPN up but app unreachable. Names asked of the home resolver: fix VPN DNS. Right resolver, old cached answer: flush DNS. Home LAN in the server's range: fix VPN routes. Small packets pass, large ones stall: lower the tunnel MTU. Denied between zones, fine in the office: network team. 503 for everyone: application team."
        - "KB2319, internal site fails over VPN. Lookup errors are split-tunnel DNS if the home router answers, or a stale cache if the app has just moved. Half-loaded pages are MTU. Traffic that stays on the local LAN is a route overlap. If office staff fail too, tell the application team; if only VPN users do, the network team."
      test:
        - "KB2570, tunnel works, system does not. Alone in it? Check which resolver is used (VPN DNS), what is cached (flush), whether the home subnet shadows ours (VPN routes), and whether big packets survive (tunnel MTU). Others too? A rule against the VPN pool is the network team's; a sick server is the application team's."
        - "KB2571, remote app triage. A missing corp.example rule sends lookups to the ISP: repair VPN DNS. After a migration, flush. Mobile and PPPoE links need a smaller MTU. Routers on 10.0.x clash with our routes. Leave zone rules to the network team, and server errors to the application team."
    diagnostics:
      inspect_network:
        normal:
          odds: 0.86
          sets: {network_status: connected, vpn_status: connected}
          train:
            - "Tunnel up, address 10.200.3.41, company DNS and routes installed."
            - "The VPN has been connected for 50 minutes. Routes and resolvers match the profile."
            - "Home LAN 192.168.1.0/24; 10.0.0.0/8 goes through the tunnel, and so does corp DNS."
          test:
            - "The tunnel interface looks as it should, with the expected routes and name servers."
            - "Nothing unusual in the routing table or resolver list on {hostname}."
        home_resolver:
          odds: 0.07
          sets: {network_status: connected, vpn_status: connected}
          train:
            - "Tunnel up, but the only resolver in use is the home router, 192.168.1.1."
            - "The VPN adapter has routes and no name server; there is no rule for corp.example."
            - "Lookups for corp.example are leaving by Wi-Fi, to the provider's resolver."
          test:
            - "Company names are being sent to a public resolver rather than down the VPN."
            - "The name resolution policy table is empty on {hostname}."
        local_route:
          odds: 0.07
          sets: {network_status: connected, vpn_status: connected}
          train:
            - "Tunnel up. The home LAN is 10.0.4.0/24, and the app server is 10.0.4.20."
            - "The route to the app's address points at Wi-Fi, on-link, not at the tunnel."
            - "The user's router hands out addresses in the same range as our server VLAN."
          test:
            - "A more specific local route captures the data centre's 10.0.4 addresses."
            - "The laptop believes that the server is on the user's own home network."
      inspect_logs:
        timeout:
          odds: 0.82
          train:
            - "ERROR Edge: ERR_TIMED_OUT for erp.corp.example"
            - "WARN ErpClient: no response after 60 s"
            - "ERROR ErpClient: the request could not be completed"
          test:
            - "ERROR Chrome: records.corp.example took too long to respond"
            - "WARN RecordsApp: retrying the connection, attempt 4"
        not_resolved:
          odds: 0.11
          train:
            - "ERROR Edge: ERR_NAME_NOT_RESOLVED for erp.corp.example"
            - "WARN DNS Client Events: erp.corp.example returned NXDOMAIN"
            - "ERROR ErpClient: no such host is known (11001)"
          test:
            - "ERROR Chrome: DNS_PROBE_FINISHED_NXDOMAIN at records.corp.example"
            - "ERROR RecordsApp: could not look up the server's name"
        server_error:
          odds: 0.07
          train:
            - "ERROR Edge: 503 Service Unavailable from erp.corp.example"
            - "ERROR lb01: no healthy member in pool erp-prod"
            - "ERROR ErpClient: the server returned 502 Bad Gateway"
          test:
            - "ERROR Chrome: records.corp.example answered with HTTP 500"
            - "ERROR lb02: every production back end is failing its health check"
      check_authentication:
        vpn_only:
          odds: 0.7
          sets: {auth_status: ok}
          train:
            - "The VPN sign-in succeeded with MFA. The app has seen no login from {username} today."
            - "{username} is healthy and holds a valid VPN session. No app sign-in is recorded."
            - "No failures for {name}; the app never asked for a token."
          test:
            - "Remote login was clean, and nothing has been requested for the application."
            - "The account is fine. No attempt has arrived from the app's side."
        token_issued:
          odds: 0.12
          sets: {auth_status: ok}
          train:
            - "The app began a sign-in for {username}, and the token was issued but never redeemed."
            - "A login to the app started ten minutes ago and did not finish."
            - "The app's redirect reached the identity provider; the return leg was not completed."
          test:
            - "The application did make contact about {name}, then the exchange stalled."
            - "Single sign-on approved the user for the app, with no session to show for it."
        account_only:
          odds: 0.18
          sets: {auth_status: ok}
          train:
            - "{username} is enabled and unlocked. App sign-in logs are delayed by an hour."
            - "The password has 12 days left, and MFA is registered. No per-app data is available."
            - "No lockouts or risk flags for {name}. The detailed report timed out."
          test:
            - "Account status: normal. Application history could not be fetched."
            - "The directory has no complaint about {username}; app reporting is behind."
      check_permissions:
        allowed:
          odds: 0.74
          train:
            - "{username} has the app's {department} role, and the VPN policy permits it."
            - "App access is assigned. No network rule against it was found."
            - "Both the application role and the remote-access policy allow this."
          test:
            - "{name} is authorised for the system, from the office or outside it."
            - "The policy lookup returns Permit for this user and destination."
        role_changed:
          odds: 0.19
          train:
            - "{username} was given an extra reporting role last week. Existing access is intact."
            - "The user's approval limit in the app changed on Monday; access itself did not."
            - "A review confirmed the app role of {name} two days ago."
          test:
            - "One read-only role was added recently, and none removed."
            - "{name} has a new manager on record. Entitlements carried over."
        zone_denied:
          odds: 0.07
          train:
            - "The app role is assigned, but no rule allows VPN-POOL to reach APP-ZONE on 443."
            - "Policy trace: 10.200.0.0/16 to the app's subnet hits the default deny."
            - "The user is entitled. The internal firewall permits the app from office VLANs only."
          test:
            - "Remote addresses were left out of the access list in front of this system."
            - "The policy lookup returns Drop between the VPN zone and the server zone."
      query_device_status:
        healthy:
          odds: 0.78
          train:
            - "{hostname} is compliant, on cable broadband, with the current VPN profile."
            - "The laptop is healthy. It was restarted this week and its profile is current."
            - "No findings: supported VPN software, standard settings."
          test:
            - "The console shows an ordinary, up-to-date machine."
            - "Nothing on {hostname} departs from the build."
        new_uplink:
          odds: 0.13
          train:
            - "{hostname} is on a network it first saw yesterday, behind a 5G home router."
            - "The laptop is healthy. Its home gateway changed this week to a different make."
            - "Inventory shows a new internet provider since Monday, over PPPoE."
          test:
            - "The machine is fine, but it has been using an unfamiliar router for two days."
            - "This is the first session from the user's present broadband line."
        old_profile:
          odds: 0.09
          train:
            - "The VPN profile on {hostname} is revision 11; the current one, 14, failed to apply."
            - "A third-party ad blocker has rewritten the laptop's resolver settings."
            - "The policy that lists internal domains shows Error on this device."
          test:
            - "The last remote-access profile push did not reach this laptop."
            - "A privacy tool installed last week manages name lookups on {hostname}."
      search_internal_kb:
        no_notice:
          odds: 0.7
          train:
            - "No current notice about this app."
            - "The app's status page is green."
            - "No related change is on the calendar."
          test:
            - "The notice board is empty."
            - "No incident has been declared."
        move_notice:
          odds: 0.17
          train:
            - "Notice: the app moved to a new server subnet last night."
            - "Notice: the app was migrated, and its address has changed."
            - "Notice: change CHG5120 rehomed the app in a new network zone."
          test:
            - "Bulletin: the system now runs in the other data centre."
            - "Bulletin: the servers were renumbered yesterday evening."
        release_notice:
          odds: 0.13
          train:
            - "Notice: a new release of the app was deployed this morning."
            - "Notice: the app's database was patched overnight."
            - "Notice: the app's owners report a rise in tickets."
          test:
            - "Bulletin: the system had a major upgrade a few hours ago."
            - "Bulletin: maintenance on the system overran."
      contact_user_for_info:
        vague:
          odds: 0.76
          train:
            - "\"It just doesn't come up. I think the VPN is slow, can you restart it?\""
            - "\"I haven't asked the others, they're all in meetings.\""
            - "\"It worked last week. I use the same bookmark as always.\""
          test:
            - "\"I get an error page, one of those grey ones.\""
            - "\"No clue whether it's only me. I'm on my own here.\""
        others_too:
          odds: 0.13
          train:
            - "\"Two teammates just messaged me that they can't get in either.\""
            - "\"Our group chat is full of it. I don't know where they're all working from.\""
            - "\"My manager has the same problem today.\""
          test:
            - "\"It's several of us, apparently.\""
            - "\"Someone else in {department} asked me if it was down.\""
        half_loads:
          odds: 0.11
          train:
            - "\"The tab gets its title, and then the page just hangs half drawn.\""
            - "\"I can see folder names on the share, but opening any file freezes.\""
            - "\"Tiny pages come up. Anything with a table or a picture never finishes.\""
          test:
            - "\"It starts loading and stalls, always at the same point.\""
            - "\"The login box appears sometimes, but nothing bigger does.\""
      run_diagnostic_script:
        no_answer:
          odds: 0.82
          train:
            - "path-check: the app's health URL gave no good answer, by name or by address."
            - "The gateway answers pings of every size. The app itself could not be fetched."
            - "path-check: tunnel OK, application test failed, also with the IP address."
          test:
            - "The probe got through the tunnel and still had no page from the server's address."
            - "Using the IP instead of the name made no difference."
        works_by_address:
          odds: 0.1
          train:
            - "path-check: the app answers at 10.0.4.20, but not under its name."
            - "curl succeeds when given the address from our DNS server, and fails without it."
            - "The app loads by IP address. The laptop's own lookup gives a different result."
          test:
            - "The server is fine when addressed by number; only the hostname fails."
            - "Bypassing name resolution makes the probe pass."
        large_lost:
          odds: 0.08
          train:
            - "path-check: 1,200-byte pings pass; 1,400-byte pings vanish with no ICMP error."
            - "TCP connects to the app, then stalls on the first full-size segment."
            - "Small requests succeed, and any reply over about 1.3 KB never arrives."
          test:
            - "Only short packets survive the trip through the tunnel."
            - "With Don't Fragment set, probes above 1,340 bytes are silently dropped."
    causes:
      split_tunnel_dns:
        title: Internal names are looked up outside the tunnel
        weight: 21
        fixed_by: reconfigure_client vpn_dns
        signs: {home_resolver: 0.78, not_resolved: 0.75, old_profile: 0.6, works_by_address: 0.82}
      stale_dns_cache:
        title: The laptop has cached an outdated answer for the app
        weight: 16
        fixed_by: [flush_dns, restart_service dns_client]
        signs: {not_resolved: 0.5, move_notice: 0.6, works_by_address: 0.85}
      subnet_overlap:
        title: The home network uses the same addresses as the servers
        weight: 15
        fixed_by: reconfigure_client vpn_routes
        signs: {local_route: 0.82, new_uplink: 0.65}
      mtu_black_hole:
        title: The path drops full-size packets inside the tunnel
        weight: 16
        fixed_by: reconfigure_client tunnel_mtu
        signs: {token_issued: 0.45, new_uplink: 0.6, half_loads: 0.68, large_lost: 0.8}
      missing_zone_rule:
        title: An internal firewall does not let VPN users reach the app
        weight: 16
        team: network_team
        signs: {zone_denied: 0.78, move_notice: 0.5, others_too: 0.6}
      application_outage:
        title: The application is down for everyone
        weight: 16
        team: application_team
        signs: {server_error: 0.76, token_issued: 0.3, release_notice: 0.55, others_too: 0.72}
